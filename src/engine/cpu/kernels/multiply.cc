// The matrix product under every dense convolution.
#include "engine/cpu/amx.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/kernels/multiply.cc"
#include <hwy/foreach_target.h>

#include "engine/cpu/kernels/kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stagekey::cpu::HWY_NAMESPACE {
namespace {

template <bool kBf16>
HWY_INLINE Vector accumulate(Vector sum, Vector input, Vector weights) {
  if constexpr (kBf16) {
    constexpr hn::Repartition<hwy::bfloat16_t, Floats> pairs;
#if HWY_NATIVE_DOT_BF16
    Vector untouched = zero();
    return hn::ReorderWidenMulAccumulate(df, hn::BitCast(pairs, input), hn::BitCast(pairs, weights), sum, untouched);
#else
    return sum + hn::WidenMulPairwiseAdd(df, hn::BitCast(pairs, input), hn::BitCast(pairs, weights));
#endif
  } else {
    return hn::MulAdd(input, weights, sum);
  }
}

// The most pixels whose sums fit in registers, beside a row of weights and one input.
constexpr int tile_height(int width) {
  int height = kGroup;
  while (kGroup % height != 0 || (height + 1) * width + 1 > kRegisters) --height;
  return height;
}

template <bool kBf16, int kWidth, int kHeight>
HWY_NOINLINE void multiply_panel(const Product& product, const float* panel, float* outputs) {
  constexpr ptrdiff_t kPixelWords = kBf16 ? kLanes / 2 : kLanes;
  const int* const first_depth = product.matrix.depths.data() + product.depth.begin;
  const int* const last_depth = first_depth + product.depth.size();
  const ptrdiff_t input_stride = product.input_stride;
  const ptrdiff_t output_stride = product.output_stride;
  for (ptrdiff_t pixel = 0; pixel < product.pixels; pixel += kHeight, outputs += kHeight * kLanes) {
    Vector sums[kHeight][kWidth];
    UNROLLED for (int i = 0; i < kHeight * kWidth; ++i) sums[i / kWidth][i % kWidth] = zero();

    const float* weights = panel;
    const float* plane = product.inputs + pixel * kPixelWords;
    for (const int* depth = first_depth; depth != last_depth; ++depth, plane += input_stride) {
      const float* word = plane;
      const float* const end = plane + *depth;
      do {
        Vector row[kWidth];
        UNROLLED for (int x = 0; x < kWidth; ++x) row[x] = in_register(load(weights + x * kLanes));
        UNROLLED for (int y = 0; y < kHeight; ++y) {
          const Vector input = splat(word[y * kPixelWords]);
          UNROLLED for (int x = 0; x < kWidth; ++x) sums[y][x] = accumulate<kBf16>(sums[y][x], input, row[x]);
        }
        weights += kWidth * kLanes;
      } while (++word != end);
    }

    if (product.accumulates) {
      UNROLLED for (int x = 0; x < kWidth; ++x) {
        UNROLLED for (int y = 0; y < kHeight; ++y) sums[y][x] += load(outputs + x * output_stride + y * kLanes);
      }
    }
    UNROLLED for (int x = 0; x < kWidth; ++x) {
      UNROLLED for (int y = 0; y < kHeight; ++y) store(sums[y][x], outputs + x * output_stride + y * kLanes);
    }
  }
}

}  // namespace

void multiply(const Product& product) {
#if HWY_TARGET == HWY_AVX3_ZEN4
  if (suits_amx(product)) return multiply_on_amx(product);
#endif
  for_each_panel(product, kLanes, [&](const float* panel, int width, float* outputs) HWY_ATTR {
    specialise<false, true>(product.matrix.bf16(), [&](auto bf16) HWY_ATTR {
      specialise<2, 3, 1>(width, [&](auto planes) HWY_ATTR {
        if (product.pixels == 1) {
          multiply_panel<bf16, planes, 1>(product, panel, outputs);
        } else {
          multiply_panel<bf16, planes, tile_height(planes)>(product, panel, outputs);
        }
      });
    });
  });
}

}  // namespace stagekey::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
