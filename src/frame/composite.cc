#include "frame/composite.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "frame/colour_grid.h"
#include "frame/convert.h"
#include "frame/pixel.h"
#include "frame/resize.h"

namespace stagekey {
namespace {

template <class Channel>
void copy_pixel(const Channel* from, Channel* to) {
  std::memcpy(to, from, 4 * sizeof(Channel));
}

template <class Channel>
void blend_row(const Channel* front, const Channel* back, Channel* out, int width) {
  for (int x = 0; x < width; ++x, front += 4, back += 4, out += 4) {
    if (front[3] == 0) {
      copy_pixel(back, out);
    } else if (front[3] == kFull<Channel>) {
      copy_pixel(front, out);
    } else {
      const auto alpha = rescale<float>(front[3]);
      for (int c = 0; c < 3; ++c) out[c] = nearest<Channel>(back[c] + alpha * (front[c] - back[c]));
    }
    out[3] = kFull<Channel>;
  }
}

template <class Channel, int kPlateChannels>
Image blur_small(ImageView rgba, ImageView plate) {
  constexpr int kCells = 160;     // Along the longer side.
  constexpr float kSigma = 2.5F;  // In cells.
  constexpr int kRadius = 8;
  const int side = divide_up(std::max(rgba.size.width, rgba.size.height), kCells);
  const int step = divide_up(side, 6);
  ColourGrid grid(rgba.size, side);
  for (int y = 0; y < rgba.size.height; y += step) {
    Tally* cell = grid.row(y / side);
    for (int left = 0; left < rgba.size.width; left += side, ++cell) {
      for (ptrdiff_t x = left; x < std::min(left + side, rgba.size.width); x += step) {
        // Even a faint edge holds some of the subject. The floor leaves a colour deep inside it.
        const float clear = std::max(0.0F, 1 - 8 * rescale<float>(rgba.row<Channel>(y)[4 * x + 3]));
        cell->add(plate.row<Channel>(y) + x * kPlateChannels, clear + 1e-6F);
      }
    }
  }
  std::vector<float> kernel;
  for (int k = -kRadius; k <= kRadius; ++k)
    kernel.push_back(std::exp(static_cast<float>(-k * k) / (2 * kSigma * kSigma)));
  grid.spread(kernel);
  Image small(grid.size(), rgba.format);
  for (int y = 0; y < grid.size().height; ++y) {
    Channel* out = small.mutable_view().row<Channel>(y);
    for (ptrdiff_t x = 0; x < grid.size().width; ++x)
      copy_pixel(grid.row(y)[x].mean(kFull<Channel>).data(), out + 4 * x);
  }
  return small;
}

// The side of a codec's transform block.
constexpr int kBlock = 8;

enum Coverage : uint8_t { kSomeClear = 1, kSomeVisible = 2 };

template <class Channel>
std::vector<uint8_t> block_coverage(ImageView rgba, Size blocks) {
  std::vector<uint8_t> coverage(blocks.area());
  std::vector<uint8_t> columns(static_cast<size_t>(blocks.width) * kBlock);
  const int width = rgba.size.width;
  for (int top = 0; top < rgba.size.height; top += kBlock) {
    std::ranges::fill(columns, 0);
    uint8_t* __restrict column = columns.data();
    for (int y = top; y < std::min(top + kBlock, rgba.size.height); ++y) {
      const Channel* in = rgba.row<Channel>(y);
      for (ptrdiff_t x = 0; x < width; ++x) column[x] |= in[4 * x + 3] == 0 ? kSomeClear : kSomeVisible;
    }
    uint8_t* out = &coverage[static_cast<size_t>(top / kBlock) * blocks.width];
    for (size_t x = 0; x < columns.size(); ++x) out[x / kBlock] |= column[x];
  }
  return coverage;
}

template <class Channel>
void flatten_blocks(ImageView rgba, MutableImageView result) {
  ColourGrid grid(rgba.size, kBlock);
  const Size blocks = grid.size();
  const std::vector<uint8_t> coverage = block_coverage<Channel>(rgba, blocks);
  const auto for_each_block = [&](const auto& action) {
    for (int y = 0; y < blocks.height; ++y) {
      for (int x = 0; x < blocks.width; ++x) {
        const Size size{std::min(kBlock, rgba.size.width - x * kBlock),
                        std::min(kBlock, rgba.size.height - y * kBlock)};
        action(Rect{x * kBlock, y * kBlock, size}, coverage[static_cast<size_t>(y) * blocks.width + x], grid.row(y)[x]);
      }
    }
  };
  const auto for_each_pixel = [](auto image, Rect area, int step, const auto& action) {
    for (int y = area.y; y < area.y + area.size.height; y += step) {
      for (ptrdiff_t x = area.x; x < area.x + area.size.width; x += step)
        action(image.template row<Channel>(y) + 4 * x);
    }
  };
  for_each_block([&](Rect area, uint8_t covered, Tally& tally) {
    if (covered == kSomeClear) return;
    const int step = covered == kSomeVisible ? kBlock / 2 : 1;
    for_each_pixel(rgba, area, step,
                   [&](const Channel* pixel) { tally.add(pixel, rescale<float>(pixel[3]) * step * step); });
  });
  grid.spread({1, 4, 1});
  copy_pixels(rgba, result);
  for_each_block([&](Rect area, uint8_t covered, const Tally& tally) {
    if (covered == kSomeVisible) return;
    const std::array<Channel, 4> colour = tally.mean(Channel{0});
    for_each_pixel(result, area, 1, [&](Channel* pixel) {
      if (covered == kSomeClear || pixel[3] == 0) copy_pixel(colour.data(), pixel);
    });
  });
}

}  // namespace

Image over(ImageView rgba, ImageView background) {
  Image result(rgba.size, rgba.format);
  with_rgba(rgba.format, [&]<class Channel> {
    for (int y = 0; y < rgba.size.height; ++y) {
      blend_row(rgba.row<Channel>(y), background.row<Channel>(y), result.mutable_view().row<Channel>(y),
                rgba.size.width);
    }
  });
  return result;
}

Image make_opaque(ImageView rgba) {
  Image result(rgba.size, rgba.format);
  copy_pixels(rgba, result.mutable_view());
  with_rgba(rgba.format, [&]<class Channel> {
    for (int y = 0; y < rgba.size.height; ++y) {
      Channel* out = result.mutable_view().row<Channel>(y);
      for (ptrdiff_t x = 0; x < rgba.size.width; ++x) out[4 * x + 3] = kFull<Channel>;
    }
  });
  return result;
}

Image blur_behind(ImageView rgba, const Image& plate) {
  Image small;
  with_rgba(rgba.format, [&]<class Channel> {
    const bool fits = channel_count(plate.format()) == 3 && bytes_per_channel(plate.format()) == sizeof(Channel);
    small = fits ? blur_small<Channel, 3>(rgba, plate.view())
                 : blur_small<Channel, 4>(rgba, convert(plate, rgba.format).view());
  });
  return resize(small, rgba.size);
}

Image flatten_transparent(ImageView rgba) {
  Image result(rgba.size, rgba.format);
  with_rgba(rgba.format, [&]<class Channel> { flatten_blocks<Channel>(rgba, result.mutable_view()); });
  return result;
}

}  // namespace stagekey
