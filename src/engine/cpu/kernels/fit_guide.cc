// The matte head and the guided filter's fit. They have too few channels to fill vectors, so here a vector holds
// one channel of neighbouring pixels.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/kernels/fit_guide.cc"
#include <hwy/foreach_target.h>

#include "engine/cpu/kernels/kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stagekey::cpu::HWY_NAMESPACE {
namespace {

constexpr int kGuide = 4;  // R, G, B and their mean; likewise residual R, G, B and alpha.
constexpr int kHidden = 16;
constexpr int kSpanVectors = 3;
constexpr ptrdiff_t kSpan = kSpanVectors * kLanes;  // The pixels handled at once.
constexpr int kBandRows = 24;                       // Each band also projects the row above and the row below.

// Four neighbouring channels of kLanes pixels, each as a vector.
HWY_INLINE void transpose_four(const float* from, ptrdiff_t pixel_stride, float* to, ptrdiff_t channel_stride) {
  constexpr hn::Repartition<double, Floats> pairs;
  Vector pixels[4];
  UNROLLED for (int i = 0; i < 4; ++i) pixels[i] = load_blocks(df, from + i * pixel_stride, 4 * pixel_stride);
  const auto store_two = [&](Vector first, Vector second, float* at) HWY_ATTR {
    store(hn::BitCast(df, hn::InterleaveLower(pairs, hn::BitCast(pairs, first), hn::BitCast(pairs, second))), at);
    store(hn::BitCast(df, hn::InterleaveUpper(pairs, hn::BitCast(pairs, first), hn::BitCast(pairs, second))),
          at + channel_stride);
  };
  store_two(hn::InterleaveLower(df, pixels[0], pixels[1]), hn::InterleaveLower(df, pixels[2], pixels[3]), to);
  store_two(hn::InterleaveUpper(df, pixels[0], pixels[1]), hn::InterleaveUpper(df, pixels[2], pixels[3]),
            to + 2 * channel_stride);
}

// A 1 x 1 convolution of one span. Input channels are kSpan apart.
template <int kInputs, int kOutputs, Activation kActivation>
HWY_NOINLINE void mix(const Mixer& mixer, const float* from, float* to, ptrdiff_t output_stride) {
  constexpr int kAtOnce = 4;
  for (int first = 0; first < kOutputs; first += kAtOnce) {
    Vector sums[kAtOnce][kSpanVectors];
    UNROLLED for (int out = 0; out < kAtOnce; ++out) {
      UNROLLED for (Vector& sum : sums[out]) sum = splat(mixer.bias[first + out]);
    }
    const float* weights = mixer.weights + first;
    HWY_UNROLL(2)
    for (int in = 0; in < kInputs; ++in, weights += kOutputs) {
      Vector inputs[kSpanVectors];
      UNROLLED for (int i = 0; i < kSpanVectors; ++i) inputs[i] = in_register(load(from + in * kSpan + i * kLanes));
      UNROLLED for (int out = 0; out < kAtOnce; ++out) {
        const Vector weight = splat(weights[out]);
        UNROLLED for (int i = 0; i < kSpanVectors; ++i) sums[out][i] = hn::MulAdd(inputs[i], weight, sums[out][i]);
      }
    }
    UNROLLED for (int out = 0; out < kAtOnce; ++out) {
      UNROLLED for (int i = 0; i < kSpanVectors; ++i) {
        store(activate<kActivation>(sums[out][i]), to + (first + out) * output_stride + i * kLanes);
      }
    }
  }
}

class FitGuideStep final : public Step {
 public:
  FitGuideStep(const FitGuide& op, const Context& context)
      : op_(op),
        job_(context.job),
        image_(context.arena[op.image]),
        hidden_(context.arena[op.hidden]),
        coefficients_(context.arena[op.coefficients]),
        size_(context.working),
        channel_stride_(odd_lines(kLanes + size_.width + kSpan + kLanes)) {
    tasks_ = count_parts(size_.height, kBandRows, context.threads);
    reserve_scratch(channel_stride_ * 3 * 2 * kGuide);
  }

  void run(int task, float* scratch) const override {
    const Range band = part_of(size_.height, tasks_, task);
    if (job_.look.ratio == 1) {
      // No filter: the slopes are zero and the offsets are the head's own output.
      for (int y = band.begin; y < band.end; ++y) {
        float* to = coefficients_.data + y * coefficients_.row_stride;
        std::fill_n(to, kGuide * coefficients_.plane_stride, 0.0F);
        project(y, to + kGuide * coefficients_.plane_stride, coefficients_.plane_stride);
        clear_ends(to, coefficients_.plane_stride);
      }
      return;
    }
    // The guide and the head's output for three rows in turn, with zeros on both sides.
    const auto signals = [&](int y) { return scratch + channel_stride_ * 2 * kGuide * ((y + 3) % 3) + kLanes; };
    for (int y = band.begin - 1; y <= band.end; ++y) {
      read_signals(y, signals(y));
      if (y > band.begin) fit_row(y - 1, {signals(y - 2), signals(y - 1), signals(y)});
    }
  }

 private:
  void clear_ends(float* rows, ptrdiff_t stride) const {
    for (int channel = 0; channel < 2 * kGuide; ++channel) store(zero(), rows + channel * stride + size_.width);
  }

  HWY_INLINE void read_hidden(int y, ptrdiff_t x, float* to) const {
    const float* row = hidden_.data + y * hidden_.row_stride + x * kLanes;
    UNROLLED for (int channel = 0; channel < kHidden; channel += 4) {
      const float* from = row + channel / kLanes * hidden_.plane_stride + channel % kLanes;
      for (ptrdiff_t i = 0; i < kSpan; i += kLanes)
        transpose_four(from + i * kLanes, kLanes, to + channel * kSpan + i, kSpan);
    }
  }

  HWY_NOINLINE void project(int y, float* to, ptrdiff_t stride) const {
    HWY_ALIGN float hidden[kHidden * kSpan];
    for (ptrdiff_t x = 0; x < size_.width; x += kSpan) {
      read_hidden(y, x, hidden);
      mix<kHidden, kGuide, Activation::none>(op_.matte, hidden, to + x, stride);
    }
  }

  HWY_NOINLINE void read_signals(int y, float* to) const {
    const ptrdiff_t stride = channel_stride_;
    if (y < 0 || y >= size_.height) {
      std::fill_n(to - kLanes, stride * 2 * kGuide, 0.0F);
      return;
    }
    for (ptrdiff_t x = 0; x < size_.width; x += kLanes) {
      float* guide = to + x;
      transpose_four(image_.data + y * image_.row_stride + x * kImagePixelFloats, kImagePixelFloats, guide, stride);
      store((load(guide) + load(guide + stride) + load(guide + 2 * stride)) * splat(1.0F / 3), guide + 3 * stride);
    }
    project(y, to + kGuide * stride, stride);
    for (int channel = 0; channel < 2 * kGuide; ++channel) to[channel * stride - 1] = 0;
    clear_ends(to, stride);
  }

  // Writes one channel's window means and (covariance, variance), each pair kGuide channels apart.
  HWY_INLINE void measure(const std::array<const float*, 3>& rows, int channel, ptrdiff_t x, float* means,
                          float* moments) const {
    const float* window = op_.window + ptrdiff_t{9} * channel;
    for (ptrdiff_t i = 0; i < kSpan; i += kLanes) {
      Vector mean_x = zero();
      Vector mean_y = zero();
      Vector mean_xy = zero();
      Vector mean_xx = zero();
      UNROLLED for (int tap = 0; tap < 9; ++tap) {
        const float* at = rows[tap / 3] + channel * channel_stride_ + x + i + tap % 3 - 1;
        const Vector guide = in_register(load(at));
        const Vector signal = in_register(load(at + kGuide * channel_stride_));
        const Vector weight = splat(window[tap]);
        const Vector weighted = in_register(weight * guide);
        mean_x += weighted;
        mean_y = hn::MulAdd(weight, signal, mean_y);
        mean_xy = hn::MulAdd(weighted, signal, mean_xy);
        mean_xx = hn::MulAdd(weighted, guide, mean_xx);
      }
      store(mean_x, means + i);
      store(mean_y, means + kGuide * kSpan + i);
      store(hn::NegMulAdd(mean_x, mean_y, mean_xy), moments + i);
      store(hn::NegMulAdd(mean_x, mean_x, mean_xx), moments + kGuide * kSpan + i);
    }
  }

  HWY_NOINLINE void fit_row(int y, const std::array<const float*, 3>& rows) const {
    constexpr int kFeatures = 2 * kGuide + kHidden;
    HWY_ALIGN float means[kSpan * 2 * kGuide];
    HWY_ALIGN float features[kSpan * kFeatures];
    HWY_ALIGN float between[kSpan * kHidden];
    const ptrdiff_t stride = coefficients_.plane_stride;
    float* const row = coefficients_.data + y * coefficients_.row_stride;
    for (ptrdiff_t x = 0; x < size_.width; x += kSpan) {
      for (int channel = 0; channel < kGuide; ++channel) {
        measure(rows, channel, x, means + channel * kSpan, features + channel * kSpan);
      }
      if (const auto& layers = op_.slope) {
        read_hidden(y, x, features + kSpan * 2 * kGuide);
        mix<kFeatures, kHidden, Activation::relu>((*layers)[0], features, between, kSpan);
        mix<kHidden, kHidden, Activation::relu>((*layers)[1], between, features, kSpan);
        mix<kHidden, kGuide, Activation::none>((*layers)[2], features, row + x, stride);
      }
      for (int channel = 0; channel < kGuide; ++channel) {
        for (ptrdiff_t i = 0; i < kSpan; i += kLanes) {
          const ptrdiff_t first = channel * kSpan + i;
          const ptrdiff_t second = first + kGuide * kSpan;
          float* slope = row + channel * stride + x + i;
          if (!op_.slope) store(load(features + first) / (load(features + second) + splat(kFastFilterEpsilon)), slope);
          store(hn::NegMulAdd(load(slope), load(means + first), load(means + second)), slope + kGuide * stride);
        }
      }
    }
    clear_ends(row, stride);
  }

  const FitGuide& op_;
  const FrameJob& job_;
  const Buffer& image_;
  const Buffer& hidden_;
  const Buffer& coefficients_;
  Size size_;
  ptrdiff_t channel_stride_;
};

}  // namespace

std::unique_ptr<Step> make_step(const FitGuide& op, const Context& context) {
  return std::make_unique<FitGuideStep>(op, context);
}

}  // namespace stagekey::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
