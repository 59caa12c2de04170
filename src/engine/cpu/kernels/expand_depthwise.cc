// The wide middle of an inverted-residual block, a band of rows and a panel of channels at a time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/kernels/expand_depthwise.cc"
#include <hwy/foreach_target.h>

#include "engine/cpu/kernels/kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stagekey::cpu::HWY_NAMESPACE {
namespace {

// Output pixels filtered at once: enough independent sums to keep both multiply-add units busy.
constexpr int kStrip = 8;
// Pixels expanded at once, whose sums stay in the first-level cache until they are activated.
constexpr int kExpandPixels = 4 * kGroup;
constexpr int kMaxPanelPlanes = 3;
// A band's inputs stay in the second-level cache, unless that would mean expanding many rows twice.
constexpr int kBandPixels = 1500;
constexpr int kRowsPerSharedRow = 6;

class ExpandDepthwiseStep final : public Step {
 public:
  ExpandDepthwiseStep(const ExpandDepthwise& op, const Context& context)
      : op_(op),
        conv_(op.depthwise),
        input_(context.arena[op.input.front().slot]),
        output_(context.arena[op.output]),
        row_sums_(op.row_sums ? &context.arena[*op.row_sums] : nullptr),
        panels_(op.expand ? op.expand->panels() : static_cast<int>(op.input.size())) {
    const int shared_rows = 2 * conv_.padding() + 1 - conv_.stride;
    const int wanted_rows = std::max(kBandPixels / input_.size.width, kRowsPerSharedRow * shared_rows);
    bands_ = divide_up(input_.size.height, wanted_rows);
    bands_ = std::min(bands_, output_.size.height);
    // Few bands are also cut by channels, finely enough for the threads to finish together.
    panel_parts_ = std::min(panels_, divide_up(8 * context.threads, bands_));
    tasks_ = bands_ * panel_parts_;

    const int rows = std::min(divide_up(output_.size.height, bands_) * conv_.stride + shared_rows, input_.size.height);
    padded_width_ = divide_up(output_.size.width, kStrip) * kStrip * conv_.stride + 2 * conv_.padding();
    padded_stride_ = odd_lines(kLanes * padded_width_ * rows);
    narrowed_stride_ = odd_lines(kLanes / 2 * (rows * input_.size.width + kGroup));
    reserve_scratch(kMaxPanelPlanes * padded_stride_);
    sums_offset_ = reserve_scratch(kMaxPanelPlanes * kSumsStride);
    if (op.expand && op.expand->bf16()) narrowed_offset_ = reserve_scratch(narrowed_stride_ * std::ssize(op.input));
  }

  void run(int task, float* scratch) const override {
    const Range band = part_of(output_.size.height, bands_, task / panel_parts_);
    const Range rows{std::max(band.begin * conv_.stride - conv_.padding(), 0),
                     std::min((band.end - 1) * conv_.stride + conv_.padding() + 1, input_.size.height)};
    const Range panels = part_of(panels_, panel_parts_, task % panel_parts_);
    clear_padding(rows.size(), scratch);
    if (op_.expand && op_.expand->bf16()) narrow(rows, scratch + narrowed_offset_);
    specialise<Activation::relu, Activation::hardswish>(conv_.activation, [&](auto activation) HWY_ATTR {
      for (int panel = panels.begin; panel < panels.end; ++panel) {
        Range planes{panel, panel + 1};
        if (op_.expand) {
          planes = expand<activation>(*op_.expand, panel, rows, scratch);
        } else {
          spread<Activation::none>(input_.plane(panel) + rows.begin * input_.row_stride, zero(),
                                   {0, rows.size() * input_.size.width}, scratch);
        }
        for (int plane = planes.begin; plane < planes.end; ++plane) {
          filter<activation>(scratch + (plane - planes.begin) * padded_stride_, rows, band, plane);
        }
      }
    });
  }

 private:
  static constexpr ptrdiff_t kSumsStride = odd_lines(kLanes * kExpandPixels);

  void clear_padding(int rows, float* padded) const {
    for (int plane = 0; plane < kMaxPanelPlanes; ++plane) {
      for (int y = 0; y < rows; ++y) {
        float* row = padded + plane * padded_stride_ + y * kLanes * padded_width_;
        for (int x = 0; x < conv_.padding(); ++x) store(zero(), row + x * kLanes);
        for (int x = conv_.padding() + input_.size.width; x < padded_width_; ++x) store(zero(), row + x * kLanes);
      }
    }
  }

  void narrow(Range rows, float* narrowed) const {
    for (int plane = 0; std::cmp_less(plane, op_.input.size()); ++plane) {
      float* to = narrowed + plane * narrowed_stride_;
      const float* const end = input_.plane(plane) + rows.end * input_.row_stride;
      for (const float* from = end - rows.size() * input_.row_stride; from != end; from += kLanes) {
        to = store_input<true>(load(from), to);
      }
    }
  }

  // Activates a run of the band's pixels into their places in the padded rows.
  template <Activation kActivation>
  HWY_INLINE void spread(const float* from, Vector bias, Range pixels, float* padded) const {
    const int width = input_.size.width;
    for (int y = pixels.begin / width; y * width < pixels.end; ++y) {
      const int begin = std::max(pixels.begin - y * width, 0);
      const int end = std::min(pixels.end - y * width, width);
      float* row = padded + (y * padded_width_ + conv_.padding()) * kLanes;
      HWY_UNROLL(2)
      for (int x = begin; x < end; ++x, from += kLanes)
        store(activate<kActivation>(load(from) + bias), row + x * kLanes);
    }
  }

  // Returns the planes that it made.
  template <Activation kActivation>
  HWY_NOINLINE Range expand(const Matrix& matrix, int panel, Range rows, float* scratch) const {
    const Range planes{matrix.plane_of(panel), matrix.plane_of(panel + 1)};
    const int pixels = rows.size() * input_.size.width;
    float* sums = scratch + sums_offset_;
    for (int first = 0; first < pixels; first += kExpandPixels) {
      const Range run{first, std::min(first + kExpandPixels, pixels)};
      multiply({.inputs = matrix.bf16() ? scratch + narrowed_offset_ + first * kLanes / 2
                                        : input_.data + rows.begin * input_.row_stride + first * kLanes,
                .input_stride = matrix.bf16() ? narrowed_stride_ : input_.plane_stride,
                .pixels = run.size(),
                .matrix = matrix,
                .words = matrix.words,
                .depth = {0, static_cast<int>(op_.input.size())},
                .panels = {panel, panel + 1},
                .outputs = sums,
                .output_stride = kSumsStride});
      for (int i = 0; i < planes.size(); ++i) {
        spread<kActivation>(sums + i * kSumsStride, load(matrix.bias + (planes.begin + i) * kLanes), run,
                            scratch + i * padded_stride_);
      }
    }
    return planes;
  }

  template <Activation kActivation>
  void filter(const float* padded, Range rows, Range band, int plane) const {
    // Kernel, stride and dilation as decimal digits.
    specialise<311, 321, 511, 521, 512>(
        100 * conv_.kernel + 10 * conv_.stride + conv_.dilation, [&](auto shape) HWY_ATTR {
          filter_rows<kActivation, shape / 100, shape / 10 % 10, shape % 10>(padded, rows, band, plane);
        });
  }

  template <Activation kActivation, int kKernel, int kStride, int kDilation>
  HWY_NOINLINE void filter_rows(const float* padded, Range rows, Range band, int plane) const {
    const float* taps = op_.taps + plane * kLanes * (kKernel * kKernel + 1);
    const int width = output_.size.width;
    const ptrdiff_t padded_row = kLanes * padded_width_;
    for (int y = band.begin; y < band.end; ++y) {
      // Rows of padding add nothing, so they are skipped.
      const int top = y * kStride - kKernel / 2 * kDilation;
      const Range tap_rows{divide_up(std::max(-top, 0), kDilation),
                           std::min(divide_up(rows.end - top, kDilation), kKernel)};
      const float* window = padded + (top + tap_rows.begin * kDilation - rows.begin) * padded_row;
      float* to = output_.plane(plane) + y * output_.row_stride;
      Vector total = zero();
      for (int x = 0; x < width; x += kStrip, window += kLanes * kStrip * kStride, to += kLanes * kStrip) {
        Vector sums[kStrip];
        UNROLLED for (Vector& sum : sums) sum = load(taps + kLanes * kKernel * kKernel);
        const float* row = window;
        for (int tap_row = tap_rows.begin; tap_row < tap_rows.end; ++tap_row, row += kDilation * padded_row) {
          add_row<kKernel, kStride, kDilation>(row, taps + tap_row * kLanes * kKernel, sums);
        }
        UNROLLED for (int i = 0; i < kStrip; ++i) {
          if (x + i >= width) break;
          const Vector value = activate<kActivation>(sums[i]);
          store(value, to + i * kLanes);
          total += value;
        }
      }
      if (row_sums_ != nullptr) store(total, row_sums_->plane(plane) + y * kLanes);
    }
  }

  // Loads each input once, for all the outputs that it reaches.
  template <int kKernel, int kStride, int kDilation>
  static HWY_INLINE void add_row(const float* row, const float* taps, Vector (&sums)[kStrip]) {
    Vector weights[kKernel];
    UNROLLED for (int tap = 0; tap < kKernel; ++tap) weights[tap] = load(taps + tap * kLanes);
    UNROLLED for (int x = 0; x <= (kStrip - 1) * kStride + (kKernel - 1) * kDilation; ++x) {
      const Vector input = in_register(load(row + x * kLanes));
      UNROLLED for (int tap = 0; tap < kKernel; ++tap) {
        const int start = x - tap * kDilation;
        if (start >= 0 && start % kStride == 0 && start / kStride < kStrip) {
          sums[start / kStride] = hn::MulAdd(input, weights[tap], sums[start / kStride]);
        }
      }
    }
  }

  const ExpandDepthwise& op_;
  const Conv& conv_;
  const Buffer& input_;
  const Buffer& output_;
  const Buffer* row_sums_;
  int panels_;
  int bands_;
  int panel_parts_;
  int padded_width_;
  ptrdiff_t padded_stride_;
  ptrdiff_t narrowed_stride_;
  ptrdiff_t sums_offset_;
  ptrdiff_t narrowed_offset_ = 0;
};

}  // namespace

std::unique_ptr<Step> make_step(const ExpandDepthwise& op, const Context& context) {
  return std::make_unique<ExpandDepthwiseStep>(op, context);
}

}  // namespace stagekey::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
