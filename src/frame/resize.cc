#include "frame/resize.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "frame/convert.h"
#include "frame/pixel.h"

namespace stagekey {
namespace {

// A triangle filter along one axis: result i weighs `count` inputs, starting at first[i].
struct Taps {
  int count = 0;
  std::vector<int> first;
  std::vector<float> weights;

  Taps(int from, int to) : first(to) {
    const double step = static_cast<double>(from) / to;
    const double radius = std::max(step, 1.0);
    count = from == to ? 1 : std::min(from, static_cast<int>(std::ceil(2 * radius)));
    weights.reserve(static_cast<size_t>(to) * count);
    for (int i = 0; i < to; ++i) {
      const double centre = (i + 0.5) * step - 0.5;
      first[i] = std::clamp(static_cast<int>(std::floor(centre - radius)) + 1, 0, from - count);
      const auto weight = [&](int tap) { return std::max(0.0, radius - std::abs(first[i] + tap - centre)); };
      double sum = 0;
      for (int tap = 0; tap < count; ++tap) sum += weight(tap);
      for (int tap = 0; tap < count; ++tap) weights.push_back(static_cast<float>(weight(tap) / sum));
    }
  }
};

// Each pixel is worked on as four floats, which is one vector; the spare lanes land on pixels not yet written.
constexpr int kLanes = 4;

template <int kChannels>
void resize_row(const float* __restrict in, const Taps& taps, float* __restrict out) {
  const float* weight = taps.weights.data();
  for (const int first : taps.first) {
    std::array<float, kLanes> sum{};
    const float* pixel = in + ptrdiff_t{first} * kChannels;
    for (int tap = 0; tap < taps.count; ++tap, ++weight, pixel += kChannels) {
#pragma omp simd
      for (int c = 0; c < kLanes; ++c) sum[c] += *weight * pixel[c];
    }
    std::ranges::copy(sum, out);
    out += kChannels;
  }
}

template <class Channel, int kChannels>
void resize_rows(ImageView from, MutableImageView to) {
  const Taps across(from.size.width, to.size.width);
  const Taps down(from.size.height, to.size.height);
  const int from_values = from.size.width * kChannels;
  const int to_values = to.size.width * kChannels;
  std::vector<float> input(from_values + kLanes);
  std::vector<float> sum(to_values);
  std::vector<std::vector<float>> recent(down.count, std::vector<float>(to_values + kLanes));
  int next_row = 0;
  for (int y = 0; y < to.size.height; ++y) {
    for (; next_row < down.first[y] + down.count; ++next_row) {
      std::copy_n(from.row<Channel>(next_row), from_values, input.begin());
      resize_row<kChannels>(input.data(), across, recent[next_row % down.count].data());
    }
    std::ranges::fill(sum, 0.0F);
    for (int tap = 0; tap < down.count; ++tap) {
      const float weight = down.weights[static_cast<size_t>(y) * down.count + tap];
      const float* row = recent[(down.first[y] + tap) % down.count].data();
      for (int i = 0; i < to_values; ++i) sum[i] += weight * row[i];
    }
    std::ranges::transform(sum, to.row<Channel>(y), [](float value) { return nearest<Channel>(value); });
  }
}

void resize_into(ImageView from, MutableImageView to) {
  with_layout(from.format, [&]<class Channel, int kChannels> { resize_rows<Channel, kChannels>(from, to); });
}

// The largest centred area of `bounds` with the shape of `shape`.
Rect centred(Size shape, Size bounds) {
  const double scale =
      std::min(static_cast<double>(bounds.width) / shape.width, static_cast<double>(bounds.height) / shape.height);
  const auto side = [&](int length, int bound) {
    // Sizes rounded to even numbers are meant to have the same shape.
    const int scaled = std::max(1, static_cast<int>(std::lround(length * scale)));
    return bound - scaled <= 2 ? bound : scaled;
  };
  const Size size{side(shape.width, bounds.width), side(shape.height, bounds.height)};
  return {(bounds.width - size.width) / 2, (bounds.height - size.height) / 2, size};
}

}  // namespace

Image resize(const Image& image, Size size) {
  if (image.size() == size) return image;
  Image result(size, image.format());
  resize_into(image.view(), result.mutable_view());
  return result;
}

Image fit_inside(const Image& image, Size size) {
  if (image.size() == size) return image;
  Image result(size, image.format());
  clear(result.mutable_view());
  resize_into(image.view(), result.mutable_view().crop(centred(image.size(), size)));
  return result;
}

Image fill(const Image& image, Size size) {
  if (image.size() == size) return image;
  Image result(size, image.format());
  resize_into(image.view().crop(centred(size, image.size())), result.mutable_view());
  return result;
}

}  // namespace stagekey
