#include "frame/display.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "frame/convert.h"
#include "frame/pixel.h"
#include "frame/resize.h"

namespace stagekey {
namespace {

using Rgb = std::array<float, 3>;
using Mix = std::array<Rgb, 3>;

// From BT.2087.
constexpr Mix kWideToNarrow{
    {{1.6605F, -0.5876F, -0.0729F}, {-0.1246F, 1.1329F, -0.0083F}, {-0.0182F, -0.1006F, 1.1188F}}};
constexpr Mix kNarrowToWide{{{0.6274F, 0.3293F, 0.0433F}, {0.0691F, 0.9195F, 0.0114F}, {0.0164F, 0.0880F, 0.8956F}}};

// Light up to the knee is shown as it is. Above it, a shoulder approaches white.
constexpr float kKnee = 0.8F;
constexpr float kBrightest = 65504;  // The largest half float.

Rgb mix(const Mix& weights, const Rgb& in) {
  const auto row = [&](const Rgb& w) { return w[0] * in[0] + w[1] * in[1] + w[2] * in[2]; };
  return {row(weights[0]), row(weights[1]), row(weights[2])};
}

float compress_highlight(float light) {
  if (light <= kKnee) return light;
  const float excess = std::min(kBrightest, light) - kKnee;
  return kKnee + (1 - kKnee) * excess / (excess + 1 - kKnee);
}

float expand_highlight(float shown) {
  if (shown <= kKnee) return shown;
  return kKnee + (1 - kKnee) * (shown - kKnee) / std::max(1 - shown, 1e-6F);
}

// The curve between linear light and the display version, tabulated both ways.
struct DisplayCurve {
  std::vector<uint16_t> codes;  // By the square root of the light, which spreads the shadows out.
  std::vector<float> light;

  // A gamma of 0 means sRGB.
  explicit DisplayCurve(float gamma) : codes(65536), light(65536) {
    for (size_t i = 0; i < codes.size(); ++i) {
      const float share = static_cast<float>(i) / 65535;
      const float squared = share * share;
      codes[i] = rescale<uint16_t>(gamma == 0 ? from_linear(Transfer::srgb, squared) : std::pow(squared, 1 / gamma));
      light[i] = gamma == 0 ? to_linear(Transfer::srgb, share) : std::pow(share, gamma);
    }
  }

  uint16_t code(float value) const { return codes[rescale<uint16_t>(std::sqrt(std::max(0.0F, value)))]; }
};

// HDR is television, whose standard-range twin is shown with BT.1886's gamma.
const DisplayCurve& display_curve(const ColourTags& tags) {
  if (tags.is_hdr()) {
    static const DisplayCurve curve(2.4F);
    return curve;
  }
  static const DisplayCurve curve(0);
  return curve;
}

// HLG holds the scene's light. A display raises its luminance to this power.
constexpr float kHlgGamma = 1.2F;

float luminance(const Rgb& wide) { return std::max(1e-8F, 0.2627F * wide[0] + 0.6780F * wide[1] + 0.0593F * wide[2]); }

Rgb scaled(const Rgb& light, float gain) { return {light[0] * gain, light[1] * gain, light[2] * gain}; }

// By half the square root of the luminance, which stays below 4.
const std::vector<float>& hlg_gains() {
  static const std::vector<float> gains = [] {
    std::vector<float> values(65536);
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = std::pow(2 * static_cast<float>(i) / 65535, 2 * (kHlgGamma - 1));
    return values;
  }();
  return gains;
}

// Between an original's pixels and displayed light with BT.709's primaries.
class OriginalLight {
 public:
  explicit OriginalLight(const ColourTags& tags)
      : transfer_(tags.transfer), table_(linear_table(transfer_)), is_wide_(tags.primaries == Primaries::bt2020) {}

  template <class Channel>
  Rgb decode(const Channel* pixel) const {
    Rgb light{};
    for (int c = 0; c < 3; ++c) {
      if constexpr (std::is_floating_point_v<Channel>) {
        light[c] = std::isnan(pixel[c]) ? 0 : std::clamp(pixel[c], -kBrightest, kBrightest);
      } else {
        light[c] = table_[rescale<uint16_t>(pixel[c])];
      }
    }
    if (transfer_ == Transfer::hlg)
      light = scaled(light, hlg_gains()[rescale<uint16_t>(std::sqrt(luminance(light)) / 2)]);
    return is_wide_ ? mix(kWideToNarrow, light) : light;
  }

  template <class Channel>
  void encode(const Rgb& narrow, Channel* pixel) const {
    Rgb light = is_wide_ ? mix(kNarrowToWide, narrow) : narrow;
    if (transfer_ == Transfer::hlg) light = scaled(light, std::pow(luminance(light), 1 / kHlgGamma - 1));
    for (int c = 0; c < 3; ++c) pixel[c] = rescale<Channel>(from_linear(transfer_, light[c]));
  }

 private:
  Transfer transfer_;
  const float* table_;
  bool is_wide_;
};

// Calls action.operator()<Channel, kChannels>(x, y) for each pixel of an RGB or RGBA image.
template <class Action>
void for_each_pixel(const Image& image, const Action& action) {
  const Size size = image.size();
  with_layout(image.format(), [&]<class Channel, int kChannels> {
    if constexpr (kChannels >= 3) {
      for (int y = 0; y < size.height; ++y) {
        for (ptrdiff_t x = 0; x < size.width; ++x) action.template operator()<Channel, kChannels>(x, y);
      }
    }
  });
}

Image tone_map(const Image& original, const ColourTags& tags) {
  const OriginalLight coding(tags);
  const DisplayCurve& curve = display_curve(tags);
  Image shown(original.size(), PixelFormat::rgb16);
  for_each_pixel(original, [&, from = original.view(), to = shown.mutable_view()]<class Channel, int kChannels>(
                               ptrdiff_t x, int y) {
    const Rgb light = coding.decode(from.row<Channel>(y) + x * kChannels);
    for (int c = 0; c < 3; ++c) to.row<uint16_t>(y)[3 * x + c] = curve.code(compress_highlight(light[c]));
  });
  return shown;
}

// Moves an original's pixel by as much as the matte moved the display version's.
class EdgeCorrection {
 public:
  explicit EdgeCorrection(const ColourTags& tags)
      : is_display_ready_(tags.is_display_ready()), coding_(tags), curve_(display_curve(tags)) {}

  template <class Channel>
  void apply(const uint16_t* shown, const uint16_t* matted, Channel* pixel) const {
    if (is_display_ready_) {
      for (int c = 0; c < 3; ++c) {
        pixel[c] = rescale<Channel>(rescale<float>(pixel[c]) + rescale<float>(matted[c]) - rescale<float>(shown[c]));
      }
      return;
    }
    Rgb light = coding_.decode(pixel);
    for (int c = 0; c < 3; ++c) {
      // Near white the shoulder's inverse has no bound, so an estimate may not outshine both white and the pixel.
      const float limit = std::max(light[c], 1.0F);
      const auto expand = [&](uint16_t code) { return std::min(limit, expand_highlight(curve_.light[code])); };
      light[c] += expand(matted[c]) - expand(shown[c]);
    }
    coding_.encode(light, pixel);
  }

 private:
  bool is_display_ready_;
  OriginalLight coding_;
  const DisplayCurve& curve_;
};

}  // namespace

void make_display_version(Frame& frame, double pixel_aspect) {
  // Stretching, never squeezing, keeps all the detail.
  const auto stretch = [](int side, double factor) {
    return static_cast<int>(std::lround(std::min(side * std::max(factor, 1.0), double{kMaxImageSide})));
  };
  const Size stored = frame.colour.size();
  const Size shown{stretch(stored.width, pixel_aspect), stretch(stored.height, 1 / pixel_aspect)};
  if (frame.tags.is_display_ready() && shown == stored) return;
  frame.original = frame.colour;
  if (!frame.tags.is_display_ready()) frame.colour = tone_map(frame.original, frame.tags);
  frame.colour = resize(frame.colour, shown);
}

Image restore_original(const Frame& frame, const Image& rgba) {
  if (frame.original.empty()) return rgba;
  const Size size = frame.original.size();
  const Image matted = convert(resize(rgba, size), PixelFormat::rgba16);
  const Image shown = convert(resize(frame.colour, size), PixelFormat::rgb16);
  const bool is_float = frame.original.format() == PixelFormat::rgba_f32;
  Image result(size, is_float ? PixelFormat::rgba_f32 : integer_format(4, is_deep(rgba.format())));
  copy_pixels(convert(frame.original, result.format()).view(), result.mutable_view());
  const EdgeCorrection correction(frame.tags);
  for_each_pixel(result, [&, to = result.mutable_view()]<class Channel, int kChannels>(ptrdiff_t x, int y) {
    const uint16_t* before = shown.view().row<uint16_t>(y) + 3 * x;
    const uint16_t* after = matted.view().row<uint16_t>(y) + 4 * x;
    Channel* pixel = to.row<Channel>(y) + x * kChannels;
    pixel[kChannels - 1] = rescale<Channel>(after[3]);
    if (after[3] != 0 && (before[0] != after[0] || before[1] != after[1] || before[2] != after[2])) {
      correction.apply(before, after, pixel);
    }
  });
  return result;
}

Image from_display(const Image& picture, const ColourTags& tags) {
  Image shown = convert(picture, PixelFormat::rgb16);
  if (tags.is_display_ready()) return shown;
  const OriginalLight coding(tags);
  const DisplayCurve& curve = display_curve(tags);
  Image result(picture.size(), tags.transfer == Transfer::linear ? PixelFormat::rgba_f32 : PixelFormat::rgb16);
  for_each_pixel(result, [&, to = result.mutable_view()]<class Channel, int kChannels>(ptrdiff_t x, int y) {
    const uint16_t* in = shown.view().row<uint16_t>(y) + 3 * x;
    Channel* out = to.row<Channel>(y) + x * kChannels;
    out[kChannels - 1] = kFull<Channel>;
    coding.encode({curve.light[in[0]], curve.light[in[1]], curve.light[in[2]]}, out);
  });
  return result;
}

Image linear_to_srgb(const Image& linear) {
  const DisplayCurve& curve = display_curve({});
  Image result(linear.size(), integer_format(channel_count(linear.format()), true));
  for_each_pixel(linear, [&, to = result.mutable_view()]<class Channel, int kChannels>(ptrdiff_t x, int y) {
    const Channel* in = linear.view().row<Channel>(y) + x * kChannels;
    uint16_t* out = to.row<uint16_t>(y) + x * kChannels;
    out[kChannels - 1] = rescale<uint16_t>(in[kChannels - 1]);
    for (int c = 0; c < 3; ++c) out[c] = curve.code(rescale<float>(in[c]));
  });
  return result;
}

}  // namespace stagekey
