// What the kernels share. Like them, it is compiled once for each instruction set.
#if defined(STAGEKEY_KERNELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef STAGEKEY_KERNELS_INL_H
#undef STAGEKEY_KERNELS_INL_H
#else
#define STAGEKEY_KERNELS_INL_H
#endif

#include <hwy/cache_control.h>
#include <hwy/contrib/math/fast_math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "engine/cpu/product.h"
#include "engine/cpu/step.h"

// Arrays of vectors stay in registers only if every loop over them is unrolled.
#define UNROLLED HWY_UNROLL(32)

HWY_BEFORE_NAMESPACE();
namespace stagekey::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
constexpr Floats df;
constexpr hn::RebindToSigned<Floats> di;
constexpr ptrdiff_t kLanes = hn::MaxLanes(df);
constexpr int kRegisters = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 16 : 32;

std::unique_ptr<Step> make_step(const ReadFrame& op, const Context& context);
std::unique_ptr<Step> make_step(const DirectConv& op, const Context& context);
std::unique_ptr<Step> make_step(const WinogradConv& op, const Context& context);
std::unique_ptr<Step> make_step(const ExpandDepthwise& op, const Context& context);
std::unique_ptr<Step> make_step(const Average& op, const Context& context);
std::unique_ptr<Step> make_step(const Pool& op, const Context& context);
std::unique_ptr<Step> make_step(const FitGuide& op, const Context& context);
std::unique_ptr<Step> make_step(const WriteOutput& op, const Context& context);

void multiply(const Product& product);

HWY_INLINE Vector load(const float* from) { return hn::LoadU(df, from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, df, to); }
HWY_INLINE Vector splat(float value) { return hn::Set(df, value); }
HWY_INLINE Vector zero() { return hn::Zero(df); }
HWY_INLINE Vector blend(Vector from, Vector to, Vector fraction) { return hn::MulAdd(to - from, fraction, from); }

// Stops GCC from loading a value again for each use, which makes loops bound by loads instead of arithmetic.
HWY_INLINE Vector in_register(Vector value) {
#if HWY_COMPILER_GCC_ACTUAL && HWY_ARCH_X86
  asm("" : "+v"(value.raw));
#endif
  return value;
}

// Stores one pixel of a Product's inputs, and returns where the next goes.
template <bool kBf16>
HWY_INLINE float* store_input(Vector value, float* to) {
  if constexpr (kBf16) {
    constexpr hn::Rebind<hwy::bfloat16_t, Floats> narrow;
    constexpr hn::Half<Floats> words;
    hn::StoreU(hn::BitCast(words, hn::DemoteTo(narrow, value)), words, to);
    return to + kLanes / 2;
  } else {
    store(value, to);
    return to + kLanes;
  }
}

// Fills each 128-bit block of a vector from `stride` elements further on than the last.
template <class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const hn::TFromD<D>* from, ptrdiff_t stride) {
  if constexpr (d.MaxBytes() == 16) {
    return hn::LoadU(d, from);
  } else {
    constexpr hn::Half<D> half;
    constexpr ptrdiff_t kBlocks = half.MaxBytes() / 16;
    return hn::Combine(d, load_blocks(half, from + kBlocks * stride, stride), load_blocks(half, from, stride));
  }
}

// resize_tap for a vector of targets from `first` on, as ResizeTap::low + ResizeTap::fraction.
HWY_INLINE Vector resize_positions(int first, float step, int source_side) {
  const Vector centres = hn::Iota(df, 0.5F) + splat(static_cast<float>(first));
  return hn::Clamp(hn::MulAdd(centres, splat(step), splat(-0.5F)), zero(), splat(static_cast<float>(source_side - 1)));
}

HWY_INLINE Vector sigmoid(Vector x) {
  // Beyond this the result is 0 or 1 to within rounding, and exp would head for infinity or slow subnormals.
  const Vector limit = splat(30);
  const Vector one = splat(1);
  return one / (one + hn::FastExp</*kHandleSubnormals=*/false>(df, hn::Neg(hn::Clamp(x, hn::Neg(limit), limit))));
}

template <Activation kActivation>
HWY_INLINE Vector activate(Vector x) {
  using enum Activation;
  if constexpr (kActivation == relu) return hn::Max(x, zero());
  if constexpr (kActivation == hardswish) return x * activate<hardsigmoid>(x);
  if constexpr (kActivation == hardsigmoid)
    return hn::Clamp(hn::MulAdd(x, splat(1.0F / 6), splat(0.5F)), zero(), splat(1));
  if constexpr (kActivation == Activation::sigmoid) return HWY_NAMESPACE::sigmoid(x);
  if constexpr (kActivation == Activation::tanh) return hn::MulAdd(HWY_NAMESPACE::sigmoid(x + x), splat(2), splat(-1));
  return x;
}

// Turns a run-time value into a template argument: calls body(std::integral_constant) for the choice that equals it.
template <auto... kChoices, class T, class Body>
HWY_INLINE void specialise(T value, const Body& body) {
  const bool found = ((value == kChoices && (body(std::integral_constant<T, kChoices>{}), true)) || ...);
  HWY_ASSERT(found);
}

}  // namespace stagekey::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
