#include "frame/convert.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "frame/pixel.h"

namespace stagekey {
namespace {

size_t row_bytes(ImageView image) { return static_cast<size_t>(image.size.width) * bytes_per_pixel(image.format); }

// A grey result is taken from channel kGrey.
template <class From, int kFrom, class To, int kTo, int kGrey>
void convert_rows(ImageView from, MutableImageView to) {
  for (int y = 0; y < from.size.height; ++y) {
    const From* __restrict in = from.row<From>(y);
    To* __restrict out = to.row<To>(y);
    for (int x = 0; x < from.size.width; ++x, in += kFrom, out += kTo) {
      for (int c = 0; c < std::min(kTo, 3); ++c) out[c] = rescale<To>(in[std::min(kTo == 1 ? kGrey : c, kFrom - 1)]);
      if constexpr (kTo == 4) out[3] = kFrom == 4 ? rescale<To>(in[kFrom - 1]) : kFull<To>;
    }
  }
}

}  // namespace

Image convert(const Image& image, PixelFormat format) {
  if (image.format() == format) return image;
  Image result(image.size(), format);
  with_layout(image.format(), [&]<class From, int kFrom> {
    with_layout(format,
                [&]<class To, int kTo> { convert_rows<From, kFrom, To, kTo, 1>(image.view(), result.mutable_view()); });
  });
  return result;
}

Image alpha_of(ImageView rgba, PixelFormat grey) {
  Image result(rgba.size, grey);
  with_layout(rgba.format, [&]<class From, int kFrom> {
    if (is_deep(grey)) {
      convert_rows<From, kFrom, uint16_t, 1, 3>(rgba, result.mutable_view());
    } else {
      convert_rows<From, kFrom, uint8_t, 1, 3>(rgba, result.mutable_view());
    }
  });
  return result;
}

void copy_pixels(ImageView from, MutableImageView to) {
  for (int y = 0; y < from.size.height; ++y) std::memcpy(to.row<uint8_t>(y), from.row<uint8_t>(y), row_bytes(from));
}

void clear(MutableImageView image) {
  for (int y = 0; y < image.size.height; ++y) std::memset(image.row<uint8_t>(y), 0, row_bytes(image));
}

Image orient(const Image& image, Orientation orientation) {
  if (orientation == Orientation{}) return image;
  const ImageView from = image.view();
  Size size = from.size;
  ptrdiff_t step_x = bytes_per_pixel(from.format);
  ptrdiff_t step_y = from.stride;
  if (orientation.transposes) {
    std::swap(size.width, size.height);
    std::swap(step_x, step_y);
  }
  const uint8_t* corner = from.data;
  if (orientation.flips_x) corner += (size.width - 1) * std::exchange(step_x, -step_x);
  if (orientation.flips_y) corner += (size.height - 1) * std::exchange(step_y, -step_y);

  Image result(size, from.format);
  const MutableImageView to = result.mutable_view();
  with_layout(from.format, [=]<class Channel, int kChannels> {
    constexpr ptrdiff_t kBytes = sizeof(Channel) * kChannels;
    constexpr int kStrip = 64;  // Columns at a time, so that a transposition reads from the cache.
    for (int left = 0; left < size.width; left += kStrip) {
      const int right = std::min(left + kStrip, size.width);
      for (int y = 0; y < size.height; ++y) {
        const uint8_t* in = corner + y * step_y;
        uint8_t* out = to.row<uint8_t>(y);
        for (int x = left; x < right; ++x) std::memcpy(out + x * kBytes, in + x * step_x, kBytes);
      }
    }
  });
  return result;
}

}  // namespace stagekey
