// 3 x 3 convolution by Winograd's F(4 x 4, 3 x 3): each 6 x 6 input tile is transformed, multiplied position by
// position with the transformed weights, and transformed back to 4 x 4 outputs.
//
// A batch of tiles goes through one row of positions at a time, so that transformed inputs stay in the first-level
// cache. Each such row is a weighted sum of four input rows, which takes in padding and enlargement for free.
#include "engine/resize_tap.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/kernels/winograd.cc"
#include <hwy/foreach_target.h>

#include "engine/cpu/kernels/kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stagekey::cpu::HWY_NAMESPACE {
namespace {

constexpr int kTile = 4;
constexpr int kPoints = 6;

// Weights larger than this come from beyond the second-level cache, so each fetch serves a longer batch.
constexpr size_t kCachedWeightBytes = 400'000;

// The input transform. transform_input is the same matrix, factored.
constexpr float kInputTransform[kPoints][kPoints] = {{4, 0, -5, 0, 1, 0},  {0, -4, -4, 1, 1, 0}, {0, 4, -4, -1, 1, 0},
                                                     {0, -2, -1, 2, 1, 0}, {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1}};

HWY_INLINE void transform_input(const Vector (&x)[kPoints], float* to, ptrdiff_t stride) {
  const Vector four = splat(4);
  const Vector even_1 = hn::NegMulAdd(four, x[2], x[4]);
  const Vector odd_1 = hn::NegMulAdd(four, x[1], x[3]);
  const Vector even_2 = x[4] - x[2];
  const Vector odd_2 = x[3] - x[1];
  const Vector twice_odd_2 = odd_2 + odd_2;
  store(hn::MulAdd(four, x[0] - x[2], even_2), to);
  store(even_1 + odd_1, to + stride);
  store(even_1 - odd_1, to + 2 * stride);
  store(even_2 + twice_odd_2, to + 3 * stride);
  store(even_2 - twice_odd_2, to + 4 * stride);
  store(hn::NegMulAdd(four, odd_2, x[5] - x[3]), to + 5 * stride);
}

HWY_INLINE void transform_output(const float* from, ptrdiff_t stride, Vector (&y)[kTile]) {
  Vector x[kPoints];
  UNROLLED for (int i = 0; i < kPoints; ++i) x[i] = in_register(load(from + i * stride));
  const Vector sum_1 = x[1] + x[2];
  const Vector difference_1 = x[1] - x[2];
  const Vector sum_2 = x[3] + x[4];
  const Vector difference_2 = x[3] - x[4];
  y[0] = x[0] + sum_1 + sum_2;
  y[1] = hn::MulAdd(splat(2), difference_2, difference_1);
  y[2] = hn::MulAdd(splat(4), sum_2, sum_1);
  y[3] = hn::MulAdd(splat(8), difference_2, difference_1 + x[5]);
}

// The input rows, and their weights, that make one transformed row of one row of tiles.
struct RowMix {
  std::array<int, 4> rows{};
  std::array<float, 4> weights{};
};

RowMix mix_rows(int tile_row, int point, int height, bool enlarged) {
  RowMix mix;
  int used = 0;
  const auto add = [&](int row, float weight) {
    if (weight == 0) return;
    const int at = static_cast<int>(std::find(mix.rows.begin(), mix.rows.begin() + used, row) - mix.rows.begin());
    used = std::max(used, at + 1);
    mix.rows.at(at) = row;
    mix.weights.at(at) += weight;
  };
  for (int i = 0; i < kPoints; ++i) {
    const int y = tile_row * kTile - 1 + i;
    if (y < 0 || y >= height) continue;
    const ResizeTap tap = enlarged ? resize_tap(y, 0.5F, divide_up(height, 2)) : ResizeTap{y, y, 0};
    add(tap.low, kInputTransform[point][i] * (1 - tap.fraction));
    add(tap.high, kInputTransform[point][i] * tap.fraction);
  }
  std::fill(mix.rows.begin() + used, mix.rows.end(), mix.rows[0]);
  return mix;
}

struct InputPlane {
  const float* data;
  const Buffer* buffer;
};

// Writes one row of positions for a run of tiles of one plane.
template <bool kEnlarged, ptrdiff_t kPixelStride>
HWY_INLINE void transform_run(const InputPlane& input, const RowMix& mix, Range columns, int width, float* to,
                              ptrdiff_t point_stride) {
  const float* rows[4];
  Vector weights[4];
  UNROLLED for (int i = 0; i < 4; ++i) {
    rows[i] = input.data + mix.rows[i] * input.buffer->row_stride;
    weights[i] = splat(mix.weights[i]);
  }
  const auto column = [&](ptrdiff_t x) HWY_ATTR {
    Vector sum = weights[0] * load(rows[0] + x * kPixelStride);
    UNROLLED for (int i = 1; i < 4; ++i) sum = hn::MulAdd(weights[i], load(rows[i] + x * kPixelStride), sum);
    return sum;
  };

  // Columns 2 * pair - 1 and 2 * pair. Enlarged, both lie between the coarse columns pair - 1 and pair.
  const ptrdiff_t last = input.buffer->size.width - 1;
  Vector left = kEnlarged ? column(std::max(2 * columns.begin - 1, 0)) : zero();
  const auto read_pair = [&](ptrdiff_t pair, Vector* two, auto near_edge) HWY_ATTR {
    const auto inside = [&](ptrdiff_t x) { return !near_edge || (x >= 0 && x < width); };
    if constexpr (kEnlarged) {
      const Vector right = column(near_edge ? std::min(pair, last) : pair);
      const Vector quarter = (right - left) * splat(0.25F);
      two[0] = inside(2 * pair - 1) ? left + quarter : zero();
      two[1] = inside(2 * pair) ? right - quarter : zero();
      left = right;
    } else {
      two[0] = inside(2 * pair - 1) ? column(2 * pair - 1) : zero();
      two[1] = inside(2 * pair) ? column(2 * pair) : zero();
    }
  };

  Vector x[kPoints];
  ptrdiff_t tile = columns.begin;
  read_pair(2 * tile, &x[4], std::true_type{});
  const auto transform_until = [&](ptrdiff_t end, auto near_edge) HWY_ATTR {
    for (; tile < end; ++tile, to += kLanes) {
      x[0] = x[4];
      x[1] = x[5];
      read_pair(2 * tile + 1, &x[2], near_edge);
      read_pair(2 * tile + 2, &x[4], near_edge);
      transform_input(x, to, point_stride);
    }
  };
  transform_until(std::min(columns.end, (width - 1) / kTile), std::false_type{});
  transform_until(columns.end, std::true_type{});
}

template <WinogradOutput::Kind kKind>
HWY_INLINE void write_output(Vector sum, float* to, const float* operand) {
  using enum WinogradOutput::Kind;
  if constexpr (kKind == relu) store(activate<Activation::relu>(sum), to);
  if constexpr (kKind == gate) store(sigmoid(sum), to);
  if constexpr (kKind == gated) store(sigmoid(sum) * load(operand), to);
  if constexpr (kKind == next_state) store(blend(load(to), activate<Activation::tanh>(sum), load(operand)), to);
}

class WinogradStep final : public Step {
 public:
  WinogradStep(const WinogradConv& op, const Context& context)
      : op_(op),
        arena_(context.arena),
        size_(arena_[op.input.front().slot].size),
        tiles_across_(divide_up(size_.width, kTile)),
        tiles_(tiles_across_ * divide_up(size_.height, kTile)),
        matrix_floats_(kLanes * op.weights.planes * op.weights.depth) {
    for (const Planes* planes : {&op.coarse, &op.input}) {
      for (const Plane& plane : *planes) inputs_.push_back({arena_.start_of(plane), &arena_[plane.slot]});
    }
    for (int row = 0; row * kTile < size_.height; ++row) {
      for (int point = 0; point < kPoints; ++point) {
        mixes_.emplace_back(mix_rows(row, point, size_.height, false), mix_rows(row, point, size_.height, true));
      }
    }
    const bool cached = matrix_floats_ * WinogradConv::kPositions * sizeof(float) <= kCachedWeightBytes;
    const int batch_groups = cached ? 1 : 3;
    tasks_ = count_parts(divide_up(tiles_, kGroup), batch_groups, context.threads);
    plane_stride_ = kLanes * kGroup * batch_groups;
    input_point_stride_ = odd_lines(plane_stride_ * std::ssize(inputs_));
    product_point_stride_ = odd_lines(plane_stride_ * op.weights.planes);
    reserve_scratch(kPoints * input_point_stride_);
    products_offset_ = reserve_scratch(kPoints * product_point_stride_);
    halves_offset_ = reserve_scratch(kPoints * kTile * plane_stride_ * op.weights.planes);
  }

  void run(int task, float* scratch) const override {
    const Range groups = part_of(divide_up(tiles_, kGroup), tasks_, task);
    const Range batch{groups.begin * kGroup, std::min(groups.end * kGroup, tiles_)};
    const Matrix& matrix = op_.weights;
    float* products = scratch + products_offset_;
    float* halves = scratch + halves_offset_;
    for (int down = 0; down < kPoints; ++down) {
      transform_inputs(batch, down, scratch);
      for (int across = 0; across < kPoints; ++across) {
        multiply({.inputs = scratch + across * input_point_stride_,
                  .input_stride = plane_stride_,
                  .pixels = batch.size(),
                  .matrix = matrix,
                  .words = matrix.words + (down * kPoints + across) * matrix_floats_,
                  .depth = {0, static_cast<int>(inputs_.size())},
                  .panels = {0, matrix.panels()},
                  .outputs = products + across * product_point_stride_,
                  .output_stride = plane_stride_});
      }
      transform_across(products, batch.size(), halves + down * kTile * kLanes);
    }
    using enum WinogradOutput::Kind;
    for (int plane = 0; plane < matrix.planes; ++plane) {
      specialise<relu, gate, gated, next_state>(op_.outputs[plane].kind, [&](auto kind) HWY_ATTR {
        transform_down<kind>(halves + plane * kHalfTile * batch.size(), batch, plane);
      });
    }
  }

 private:
  // A tile that has been transformed back across but not yet down.
  static constexpr ptrdiff_t kHalfTile = kLanes * kPoints * kTile;

  template <class Visit>
  HWY_INLINE void for_each_run(Range batch, const Visit& visit) const {
    for (int row = batch.begin / tiles_across_; row * tiles_across_ < batch.end; ++row) {
      const int first = row * tiles_across_;
      visit(row, Range{std::max(batch.begin - first, 0), std::min(batch.end - first, tiles_across_)});
    }
  }

  HWY_NOINLINE void transform_inputs(Range batch, int down, float* transformed) const {
    for_each_run(batch, [&](int row, Range columns) HWY_ATTR {
      const auto& [plain, enlarged] = mixes_[row * kPoints + down];
      float* to = transformed;
      for (size_t i = 0; i < inputs_.size(); ++i, to += plane_stride_) {
        const InputPlane& input = inputs_[i];
        if (i < op_.coarse.size()) {
          transform_run<true, kLanes>(input, enlarged, columns, size_.width, to, input_point_stride_);
        } else if (input.buffer->pixel_stride == kLanes) {
          transform_run<false, kLanes>(input, plain, columns, size_.width, to, input_point_stride_);
        } else {
          transform_run<false, kImagePixelFloats>(input, plain, columns, size_.width, to, input_point_stride_);
        }
      }
      transformed += columns.size() * kLanes;
    });
  }

  HWY_NOINLINE void transform_across(const float* products, int tiles, float* halves) const {
    const ptrdiff_t point_stride = product_point_stride_;
    for (int plane = 0; plane < op_.weights.planes; ++plane, products += plane_stride_) {
      for (int tile = 0; tile < tiles; ++tile, halves += kHalfTile) {
        Vector row[kTile];
        transform_output(products + tile * kLanes, point_stride, row);
        UNROLLED for (int x = 0; x < kTile; ++x) store(row[x], halves + x * kLanes);
      }
    }
  }

  template <WinogradOutput::Kind kKind>
  HWY_NOINLINE void transform_down(const float* halves, Range batch, int plane) const {
    const Vector bias = load(op_.weights.bias + plane * kLanes);
    float* const output = arena_.start_of(op_.outputs[plane].plane);
    const float* const operand = arena_.start_of(op_.outputs[plane].operand);
    const ptrdiff_t row_stride = size_.width * kLanes;
    for_each_run(batch, [&](int row, Range columns) HWY_ATTR {
      const int height = std::min(kTile, size_.height - row * kTile);
      const int first = columns.begin * kTile;
      const int count = std::min(columns.end * kTile, size_.width) - first;
      ptrdiff_t at = row_stride * row * kTile + first * kLanes;
      for (unsigned x = 0; std::cmp_less(x, count); ++x, at += kLanes) {
        Vector sums[kTile];
        transform_output(halves + x / kTile * kHalfTile + x % kTile * kLanes, kTile * kLanes, sums);
        UNROLLED for (int y = 0; y < kTile; ++y) {
          if (y < height)
            write_output<kKind>(sums[y] + bias, output + at + y * row_stride, operand + at + y * row_stride);
        }
      }
      halves += columns.size() * kHalfTile;
    });
  }

  const WinogradConv& op_;
  const Arena& arena_;
  Size size_;
  int tiles_across_;
  int tiles_;
  ptrdiff_t matrix_floats_;
  std::vector<InputPlane> inputs_;
  std::vector<std::pair<RowMix, RowMix>> mixes_;  // Plain and enlarged, by row of tiles and point.
  ptrdiff_t plane_stride_;
  ptrdiff_t input_point_stride_;
  ptrdiff_t product_point_stride_;
  ptrdiff_t products_offset_;
  ptrdiff_t halves_offset_;
};

}  // namespace

std::unique_ptr<Step> make_step(const WinogradConv& op, const Context& context) {
  return std::make_unique<WinogradStep>(op, context);
}

}  // namespace stagekey::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
