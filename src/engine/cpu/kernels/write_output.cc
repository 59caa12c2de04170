// The only pass at the frame's size: enlarges the guided filter's fit in registers, and applies it to source pixels.
#include <cstring>

#include "engine/contract.h"
#include "engine/resize_tap.h"
#include "frame/pixel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/kernels/write_output.cc"
#include <hwy/foreach_target.h>

#include "engine/cpu/kernels/kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stagekey::cpu::HWY_NAMESPACE {
namespace {

constexpr hn::Repartition<uint8_t, Floats> bytes;
// Output rows that share one enlargement across. More would be too many streams for the prefetcher.
constexpr int kMaxRowsAtOnce = 8;
constexpr int kBandRows = 12;  // Of the working size.

// Reads up to two pixels beyond the kLanes that it returns.
HWY_INLINE void load_rgb(const uint8_t* from, Vector (&rgb)[3]) {
  const auto packed = load_blocks(bytes, from, 12);
  UNROLLED for (int channel = 0; channel < 3; ++channel) {
    // Each lane takes one byte, and zeros for the other three.
    const int first = ~0xFF + channel;
    const auto picks = hn::Dup128VecFromValues(di, first, first + 3, first + 6, first + 9);
    rgb[channel] = hn::ConvertTo(df, hn::TableLookupBytesOr0(packed, picks));
  }
}

HWY_INLINE void load_rgb(const uint16_t* from, Vector (&rgb)[3]) {
  constexpr hn::Rebind<uint16_t, Floats> words;
  hn::Vec<decltype(words)> planar[3];
  hn::LoadInterleaved3(words, from, planar[0], planar[1], planar[2]);
  UNROLLED for (int channel = 0; channel < 3; ++channel) rgb[channel] =
      hn::ConvertTo(df, hn::PromoteTo(di, planar[channel]));
}

// Right for all that will not be clamped to zero, and much cheaper than NearestInt.
HWY_INLINE hn::Vec<decltype(di)> round_half_up(Vector value) { return hn::ConvertInRangeTo(di, value + splat(0.5F)); }

// Rounds and saturates. Each block of the result has that block of `first`, then that of `second`.
template <class D>
HWY_INLINE hn::Vec<D> round_pair(D d, Vector first, Vector second) {
  return hn::ReorderDemote2To(d, round_half_up(first), round_half_up(second));
}

HWY_INLINE void store_rgba(const Vector (&rgba)[4], uint8_t* to) {
  constexpr hn::Repartition<int16_t, Floats> words;
  const auto planar =
      hn::ReorderDemote2To(bytes, round_pair(words, rgba[0], rgba[1]), round_pair(words, rgba[2], rgba[3]));
  const auto picks = hn::Dup128VecFromValues(bytes, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  hn::StoreU(hn::TableLookupBytes(planar, picks), bytes, to);
}

HWY_INLINE void store_rgba(const Vector (&rgba)[4], uint16_t* to) {
  constexpr hn::Rebind<uint16_t, Floats> words;
  const auto narrow = [&](int channel) HWY_ATTR { return hn::DemoteTo(words, round_half_up(rgba[channel])); };
  hn::StoreInterleaved4(narrow(0), narrow(1), narrow(2), narrow(3), words, to);
}

HWY_INLINE void store_rgba(const Vector (&rgba)[4], float* to) {
  const auto clamp = [&](int channel) HWY_ATTR { return hn::Clamp(rgba[channel], zero(), splat(1)); };
  hn::StoreInterleaved4(clamp(0), clamp(1), clamp(2), clamp(3), df, to);
}

// Output rows that lie between the same two working rows.
struct RowRun {
  int first = 0;
  int count = 0;
  ResizeTap tap{};
  std::array<float, kMaxRowsAtOnce> fractions{};
};

template <class In, class Out>
class Writer {
 public:
  Writer(const FrameJob& job, const Buffer& coefficients)
      : job_(job),
        coefficients_(coefficients),
        step_(resize_step(coefficients.size.width, job.frame.size.width)),
        guide_limit_(kFull<In> / job.look.gain),
        // Without the fade, the weight saturates at 1 for any alpha.
        fade_slope_(job.look.keeps_opaque_colour ? -kOpaqueFadeSlope / kFull<Out> : 0),
        fade_start_(job.look.keeps_opaque_colour ? kOpaqueFadeSlope * kOpaqueAlpha : 1) {
    const float gain = job.look.gain;
    const float offset = kFull<Out> / gain;
    scales_ = {kRescale, kRescale, kRescale, kRescale * gain / 3, offset, offset, offset, kFull<Out>};
  }

  // Enlarges one working row across, into `upper`.
  HWY_NOINLINE void start_at(int y, float* upper) const {
    for (int x = 0; x < job_.frame.size.width; x += kLanes, upper += kCoefficients * kLanes) {
      enlarge(y, x, [&](int i, Vector value) HWY_ATTR { store(value, upper + i * kLanes); });
    }
  }

  // `upper` holds the run's upper working row, and is left holding its lower one.
  HWY_NOINLINE HWY_FLATTEN void write(const RowRun& run, float* upper) const {
    const ImageView frame = job_.frame;
    const MutableImageView output = job_.output;
    for (int x = 0; x < frame.size.width; x += kLanes, upper += kCoefficients * kLanes) {
      Vector top[kCoefficients];
      Vector rise[kCoefficients];
      enlarge(run.tap.high, x, [&](int i, Vector value) HWY_ATTR {
        top[i] = load(upper + i * kLanes);
        rise[i] = value - top[i];
        store(value, upper + i * kLanes);
      });
      const ptrdiff_t left = frame.size.width - x;
      for (int row = 0; row < run.count; ++row) {
        const In* from = frame.row<In>(run.first + row) + ptrdiff_t{3} * x;
        Out* to = output.row<Out>(run.first + row) + ptrdiff_t{4} * x;
        if (HWY_LIKELY(left >= kLanes + 2)) {
          apply(top, rise, run.fractions[row], from, to);
        } else {
          apply_at_end(top, rise, run.fractions[row], from, to, std::min(left, kLanes));
        }
      }
    }
  }

 private:
  static constexpr float kRescale = float{kFull<Out>} / kFull<In>;
  using Fit = Vector[kCoefficients];

  // Since the step is at most 1, a vector of outputs draws on little more than a vector of inputs.
  template <class Take>
  HWY_INLINE void enlarge(int y, int x, const Take& take) const {
    const Vector positions = resize_positions(x, step_, coefficients_.size.width);
    const auto whole = hn::ConvertInRangeTo(di, positions);
    const int first = hn::GetLane(whole);
    const auto low = hn::Min(whole, hn::Set(di, first + kLanes - 1));
    const auto picks = hn::IndicesFromVec(df, low - hn::Set(di, first));
    const Vector fractions = positions - hn::ConvertTo(df, low);
    const float* from = coefficients_.data + y * coefficients_.row_stride + first;
    UNROLLED for (int i = 0; i < kCoefficients; ++i, from += coefficients_.plane_stride) {
      const Vector value =
          blend(hn::TableLookupLanes(load(from), picks), hn::TableLookupLanes(load(from + 1), picks), fractions);
      take(i, value * splat(scales_[i]));
    }
  }

  HWY_INLINE void apply(const Fit& top, const Fit& rise, float fraction, const In* from, Out* to) const {
    const Vector down = splat(fraction);
    const auto fitted = [&](int channel, Vector guide) HWY_ATTR {
      return hn::MulAdd(hn::MulAdd(rise[channel], down, top[channel]), guide,
                        hn::MulAdd(rise[4 + channel], down, top[4 + channel]));
    };
    Vector rgb[3];
    load_rgb(from, rgb);
    Vector guide[3];
    UNROLLED for (int i = 0; i < 3; ++i) guide[i] = hn::Min(rgb[i], splat(guide_limit_));
    Vector rgba[4];
    rgba[3] = fitted(3, guide[0] + guide[1] + guide[2]);
    const Vector weight = hn::Clamp(hn::MulAdd(rgba[3], splat(fade_slope_), splat(fade_start_)), zero(), splat(1));
    UNROLLED for (int i = 0; i < 3; ++i) rgba[i] = hn::MulAdd(fitted(i, guide[i]), weight, rgb[i] * splat(kRescale));
    store_rgba(rgba, to);
  }

  // Goes through buffers of its own, so as to touch nothing beyond the caller's row.
  HWY_NOINLINE void apply_at_end(const Fit& top, const Fit& rise, float fraction, const In* from, Out* to,
                                 size_t pixels) const {
    In rgb[3 * (kLanes + 2)] = {};
    Out rgba[4 * kLanes];
    std::memcpy(rgb, from, 3 * pixels * sizeof(In));
    apply(top, rise, fraction, rgb, rgba);
    std::memcpy(to, rgba, 4 * pixels * sizeof(Out));
  }

  const FrameJob& job_;
  const Buffer coefficients_;
  float step_;
  float guide_limit_;
  float fade_slope_;
  float fade_start_;
  std::array<float, kCoefficients> scales_;  // From the fit's units to the frame's and the output's.
};

class WriteOutputStep final : public Step {
 public:
  WriteOutputStep(const WriteOutput& op, const Context& context)
      : job_(context.job), coefficients_(context.arena[op.coefficients]) {
    tasks_ = count_parts(context.working.height, kBandRows, context.threads);
    reserve_scratch(ptrdiff_t{kCoefficients} * kMaxImageSide);
  }

  void run(int task, float* scratch) const override {
    using enum PixelFormat;
    specialise<rgb8, rgb16>(job_.frame.format, [&](auto in) HWY_ATTR {
      specialise<rgba8, rgba16, rgba_f32>(job_.output.format, [&](auto out) HWY_ATTR {
        using In = std::conditional_t<in == rgb8, uint8_t, uint16_t>;
        using Out = std::conditional_t<out == rgba8, uint8_t, std::conditional_t<out == rgba16, uint16_t, float>>;
        write_band(Writer<In, Out>(job_, coefficients_), part_of(job_.frame.size.height, tasks_, task), scratch);
      });
    });
  }

 private:
  RowRun run_from(int first, int end) const {
    const int height = coefficients_.size.height;
    const float step = resize_step(height, job_.frame.size.height);
    RowRun run{.first = first, .tap = resize_tap(first, step, height)};
    for (; run.count < std::min(kMaxRowsAtOnce, end - first); ++run.count) {
      const ResizeTap tap = resize_tap(first + run.count, step, height);
      if (tap.low != run.tap.low) break;
      run.fractions[run.count] = tap.fraction;
    }
    return run;
  }

  template <class AnyWriter>
  void write_band(const AnyWriter& writer, Range band, float* upper) const {
    for (int y = band.begin, held = -1; y < band.end;) {
      const RowRun run = run_from(y, band.end);
      if (held != run.tap.low) writer.start_at(run.tap.low, upper);
      writer.write(run, upper);
      held = run.tap.high;
      y += run.count;
    }
  }

  const FrameJob& job_;
  const Buffer& coefficients_;
};

}  // namespace

std::unique_ptr<Step> make_step(const WriteOutput& op, const Context& context) {
  return std::make_unique<WriteOutputStep>(op, context);
}

}  // namespace stagekey::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
