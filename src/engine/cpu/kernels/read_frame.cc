// From the frame's pixels to the working image and its averages.
#include <limits>

#include "engine/contract.h"
#include "engine/resize_tap.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/kernels/read_frame.cc"
#include <hwy/foreach_target.h>

#include "engine/cpu/kernels/kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stagekey::cpu::HWY_NAMESPACE {
namespace {

constexpr hn::FixedTag<float, kImagePixelFloats> pixel;
// A task makes one row of the smallest image.
constexpr int kBandRows = 1 << (kImageLevels - 1);

template <class Channel>
HWY_INLINE Vector widen(hn::Vec<hn::Rebind<Channel, Floats>> channels) {
  return hn::ConvertTo(df, hn::PromoteTo(di, channels));
}

// Blends two rows of the frame into floats, followed by at least a vector of zeros.
template <class Channel>
void blend_rows(ImageView frame, ResizeTap tap, float* to) {
  constexpr hn::Rebind<Channel, Floats> channels;
  const Channel* low = frame.row<Channel>(tap.low);
  const Channel* high = frame.row<Channel>(tap.high);
  const Vector fraction = splat(tap.fraction);
  const ptrdiff_t count = ptrdiff_t{3} * frame.size.width;
  ptrdiff_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    store(blend(widen<Channel>(hn::LoadU(channels, low + i)), widen<Channel>(hn::LoadU(channels, high + i)), fraction),
          to + i);
  }
  store(blend(widen<Channel>(hn::LoadN(channels, low + i, count - i)),
              widen<Channel>(hn::LoadN(channels, high + i, count - i)), fraction),
        to + i);
  store(zero(), to + i + kLanes);
}

// An edge cell counts the pixels it has twice, which leaves their mean as it is.
void average_row(const Buffer& fine, const Buffer& coarse, int y) {
  const float* upper = fine.data + fine.row_stride * 2 * y;
  const float* lower = fine.data + fine.row_stride * std::min(2 * y + 1, fine.size.height - 1);
  const auto column = [&](ptrdiff_t x) HWY_ATTR {
    return hn::Load(pixel, upper + x * kImagePixelFloats) + hn::Load(pixel, lower + x * kImagePixelFloats);
  };
  float* to = coarse.data + y * coarse.row_stride;
  const ptrdiff_t last = fine.size.width - 1;
  for (ptrdiff_t x = 0; x <= last; x += 2, to += kImagePixelFloats) {
    hn::Store((column(x) + column(std::min(x + 1, last))) * hn::Set(pixel, 0.25F), pixel, to);
  }
}

class ReadFrameStep final : public Step {
 public:
  ReadFrameStep(const ReadFrame& op, const Context& context) : op_(op), context_(context) {
    tasks_ = divide_up(context.working.height, kBandRows);
    reserve_scratch(context.working.width + kLanes);
    blended_offset_ = reserve_scratch(ptrdiff_t{3} * kMaxImageSide + 2 * kLanes);
  }

  void run(int task, float* scratch) const override {
    if (context_.job.frame.format == PixelFormat::rgb8) {
      shrink<uint8_t>(task, scratch);
    } else {
      shrink<uint16_t>(task, scratch);
    }
    for (int level = 1; level < kImageLevels; ++level) {
      const Buffer& coarse = context_.arena[op_.images.at(level)];
      const int rows = kBandRows >> level;
      for (int y = task * rows; y < std::min((task + 1) * rows, coarse.size.height); ++y) {
        average_row(context_.arena[op_.images.at(level - 1)], coarse, y);
      }
    }
  }

 private:
  template <class Channel>
  void shrink(int task, float* scratch) const {
    const ImageView frame = context_.job.frame;
    const Buffer& image = context_.arena[op_.images[0]];
    const int width = image.size.width;
    const float step_x = shrink_step(context_.job.look, frame.size.width, width);
    const float step_y = shrink_step(context_.job.look, frame.size.height, image.size.height);
    const auto scale = hn::Set(pixel, context_.job.look.gain / std::numeric_limits<Channel>::max());
    float* positions = scratch;
    for (int x = 0; x < width; x += kLanes) store(resize_positions(x, step_x, frame.size.width), positions + x);
    float* blended = scratch + blended_offset_;
    for (int y = task * kBandRows; y < std::min((task + 1) * kBandRows, image.size.height); ++y) {
      blend_rows<Channel>(frame, resize_tap(y, step_y, frame.size.height), blended);
      float* to = image.data + y * image.row_stride;
      for (int x = 0; x < width; ++x, to += kImagePixelFloats) {
        const auto low = static_cast<ptrdiff_t>(positions[x]);
        const auto left = hn::LoadU(pixel, blended + 3 * low);
        const auto right = hn::LoadU(pixel, blended + 3 * low + 3);
        const auto value = hn::MulAdd(right - left, hn::Set(pixel, positions[x] - static_cast<float>(low)), left);
        hn::Store(hn::Min(value * scale, hn::Set(pixel, 1)), pixel, to);
      }
    }
  }

  const ReadFrame& op_;
  const Context& context_;
  ptrdiff_t blended_offset_;
};

}  // namespace

std::unique_ptr<Step> make_step(const ReadFrame& op, const Context& context) {
  return std::make_unique<ReadFrameStep>(op, context);
}

}  // namespace stagekey::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
