#include "frame/image.h"

#include <array>
#include <new>
#include <utility>

#include "base/error.h"

namespace stagekey {
namespace {

constexpr int kRowAlignment = 64;

struct Layout {
  int channels;
  int channel_bytes;
};

// In PixelFormat's order.
constexpr std::array<Layout, 7> kLayouts{{{1, 1}, {1, 2}, {3, 1}, {3, 2}, {4, 1}, {4, 2}, {4, 4}}};

}  // namespace

int channel_count(PixelFormat format) { return kLayouts.at(static_cast<size_t>(format)).channels; }
int bytes_per_channel(PixelFormat format) { return kLayouts.at(static_cast<size_t>(format)).channel_bytes; }
int bytes_per_pixel(PixelFormat format) { return channel_count(format) * bytes_per_channel(format); }

void check_image_size(Size size) {
  if (size.width < 1 || size.height < 1 || size.width > kMaxImageSide || size.height > kMaxImageSide) {
    fail("the picture is {}x{}, but each side must be from 1 to {} pixels", size.width, size.height, kMaxImageSide);
  }
}

Image::Image(Size size, PixelFormat format) {
  check_image_size(size);
  constexpr std::align_val_t kAlignment{kRowAlignment};
  const ptrdiff_t stride = ptrdiff_t{divide_up(size.width * bytes_per_pixel(format), kRowAlignment)} * kRowAlignment;
  // Codec and scaling libraries read and write a little past the last row.
  void* memory = ::operator new(static_cast<size_t>(stride * size.height + kRowAlignment), kAlignment);
  owner_ = std::shared_ptr<void>(memory, [](void* pixels) { ::operator delete(pixels, kAlignment); });
  pixels_ = {static_cast<uint8_t*>(memory), size, stride, format};
}

Image::Image(MutableImageView pixels, std::shared_ptr<void> owner) : pixels_(pixels), owner_(std::move(owner)) {}

}  // namespace stagekey
