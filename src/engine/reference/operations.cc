#include "engine/reference/operations.h"

#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "engine/resize_tap.h"

namespace stagekey::reference {
namespace {

template <class Function>
Map combine(Map left, const Map& right, Function function) {
  std::ranges::transform(left.values, right.values, left.values.begin(), function);
  return left;
}

float activate(float x, Activation activation) {
  switch (activation) {
    case Activation::none:
      break;
    case Activation::relu:
      return std::max(x, 0.0F);
    case Activation::hardswish:
      return x * activate(x, Activation::hardsigmoid);
    case Activation::hardsigmoid:
      return std::clamp(x + 3, 0.0F, 6.0F) / 6;
    case Activation::sigmoid:
      return 1 / (1 + std::exp(-x));
    case Activation::tanh:
      return std::tanh(x);
  }
  return x;
}

// One row for each weight of an output channel: what that weight multiplies at each output pixel.
Map unfold(const Map& input, const Conv& conv) {
  const int taps = conv.kernel * conv.kernel;
  return generate(conv.in * taps, size_at_level(input.size, conv.stride - 1), [&](int row, int y, int x) {
    const int from_y = y * conv.stride + row % taps / conv.kernel * conv.dilation - conv.padding();
    const int from_x = x * conv.stride + row % conv.kernel * conv.dilation - conv.padding();
    const bool inside = from_y >= 0 && from_y < input.size.height && from_x >= 0 && from_x < input.size.width;
    return inside ? input.at(row / taps, from_y, from_x) : 0;
  });
}

}  // namespace

Map operator+(Map left, const Map& right) { return combine(std::move(left), right, std::plus{}); }
Map operator-(Map left, const Map& right) { return combine(std::move(left), right, std::minus{}); }
Map operator*(Map left, const Map& right) { return combine(std::move(left), right, std::multiplies{}); }
Map operator/(Map left, const Map& right) { return combine(std::move(left), right, std::divides{}); }

Map convolve(const Map& input, const Conv& conv, const FoldedConv& numbers) {
  const Map rows = unfold(input, conv);
  const int per_output = static_cast<int>(numbers.weights.size()) / conv.out;
  const size_t pixels = rows.size.area();
  Map output(conv.out, rows.size);
  for (int out = 0; out < conv.out; ++out) {
    float* sums = &output.at(out, 0, 0);
    std::fill_n(sums, pixels, numbers.bias[out]);
    for (int i = 0; i < per_output; ++i) {
      const float weight = numbers.weights[static_cast<size_t>(out) * per_output + i];
      const float* row = &rows.at(conv.depthwise ? out * per_output + i : i, 0, 0);
      for (size_t pixel = 0; pixel < pixels; ++pixel) sums[pixel] += weight * row[pixel];
    }
  }
  return output;
}

Map activate(Map map, Activation activation) {
  return apply(std::move(map), [&](float x) { return activate(x, activation); });
}

Map max_pool(const Map& input) {
  return generate(input.channels, size_at_level(input.size, 1), [&](int channel, int y, int x) {
    float largest = std::numeric_limits<float>::lowest();
    for (int from_y = std::max(2 * y - 1, 0); from_y < std::min(2 * y + 2, input.size.height); ++from_y) {
      for (int from_x = std::max(2 * x - 1, 0); from_x < std::min(2 * x + 2, input.size.width); ++from_x) {
        largest = std::max(largest, input.at(channel, from_y, from_x));
      }
    }
    return largest;
  });
}

// Halving is the same as averaging each 2 x 2 cell, and at an edge the pixels that the cell has.
Map average_2x2(const Map& input) { return resize(input, size_at_level(input.size, 1), 2, 2); }

Map frame_mean(const Map& input) {
  return generate(input.channels, {1, 1}, [&](int channel, int, int) {
    const float* first = &input.at(channel, 0, 0);
    const size_t pixels = input.size.area();
    return static_cast<float>(std::accumulate(first, first + pixels, 0.0) / static_cast<double>(pixels));
  });
}

Map scale_channels(const Map& input, const Map& scales) {
  return generate(input.channels, input.size,
                  [&](int channel, int y, int x) { return input.at(channel, y, x) * scales.at(channel, 0, 0); });
}

Map resize(const Map& input, Size size, float step_x, float step_y) {
  return generate(input.channels, size, [&](int channel, int y, int x) {
    const ResizeTap down = resize_tap(y, step_y, input.size.height);
    const ResizeTap across = resize_tap(x, step_x, input.size.width);
    const auto along = [&](int row) {
      return std::lerp(input.at(channel, row, across.low), input.at(channel, row, across.high), across.fraction);
    };
    return std::lerp(along(down.low), along(down.high), down.fraction);
  });
}

Map concatenate(Map first, const Map& second) {
  first.channels += second.channels;
  first.values.insert(first.values.end(), second.values.begin(), second.values.end());
  return first;
}

Map slice(const Map& input, int first_channel, int channels) {
  return generate(channels, input.size,
                  [&](int channel, int y, int x) { return input.at(first_channel + channel, y, x); });
}

}  // namespace stagekey::reference
