#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

#include "base/size.h"

namespace stagekey {

constexpr int kMaxImageSide = 16384;

// Interleaved channels in the machine's byte order. Integers span their type's whole range.
enum class PixelFormat { grey8, grey16, rgb8, rgb16, rgba8, rgba16, rgba_f32 };

int channel_count(PixelFormat format);
int bytes_per_channel(PixelFormat format);
int bytes_per_pixel(PixelFormat format);
// The integer format with 1, 3 or 4 channels, of 16 bits if `deep` and otherwise 8.
PixelFormat integer_format(int channels, bool deep);
inline bool is_deep(PixelFormat format) { return bytes_per_channel(format) > 1; }

// Throws unless both sides are from 1 to kMaxImageSide.
void check_image_size(Size size);

// Pixels that someone else owns.
template <class Byte>
struct BasicImageView {
  Byte* data = nullptr;
  Size size;
  ptrdiff_t stride = 0;  // Bytes from one row to the next.
  PixelFormat format = PixelFormat::rgb8;

  template <class Channel>
  auto* row(int y) const {
    using Element = std::conditional_t<std::is_const_v<Byte>, const Channel, Channel>;
    return reinterpret_cast<Element*>(data + y * stride);
  }

  BasicImageView crop(Rect area) const {
    return {data + area.y * stride + ptrdiff_t{area.x} * bytes_per_pixel(format), area.size, stride, format};
  }

  operator BasicImageView<const uint8_t>() const { return {data, size, stride, format}; }
};

using ImageView = BasicImageView<const uint8_t>;
using MutableImageView = BasicImageView<uint8_t>;

// Pixels with shared ownership. Copies are cheap and share them, so write only before passing an image on.
class Image {
 public:
  Image() = default;
  // The pixels start with arbitrary values. Rows are aligned for SIMD, and the memory of recent images is reused.
  Image(Size size, PixelFormat format);
  // Pixels that `owner` keeps alive, such as a decoder's or a pool's.
  Image(MutableImageView pixels, std::shared_ptr<void> owner);

  bool empty() const { return pixels_.data == nullptr; }
  Size size() const { return pixels_.size; }
  PixelFormat format() const { return pixels_.format; }
  ImageView view() const { return pixels_; }
  MutableImageView mutable_view() { return pixels_; }

 private:
  MutableImageView pixels_;
  std::shared_ptr<void> owner_;
};

}  // namespace stagekey
