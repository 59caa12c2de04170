// The network's arithmetic at its plainest. Every fast kernel is tested against it.
#pragma once

#include <algorithm>
#include <vector>

#include "network/model.h"

namespace stagekey::reference {

// Channels x height x width.
struct Map {
  Map() = default;
  Map(int channel_count, Size map_size) : channels(channel_count), size(map_size), values(channels * size.area()) {}

  float& at(int channel, int y, int x) { return values[index(channel, y, x)]; }
  const float& at(int channel, int y, int x) const { return values[index(channel, y, x)]; }
  size_t index(int channel, int y, int x) const {
    return channel * size.area() + static_cast<size_t>(y) * size.width + x;
  }

  int channels = 0;
  Size size;
  std::vector<float> values;
};

// A map whose values are value_at(channel, y, x).
template <class Function>
Map generate(int channels, Size size, Function value_at) {
  Map map(channels, size);
  for (int channel = 0; channel < channels; ++channel) {
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) map.at(channel, y, x) = value_at(channel, y, x);
    }
  }
  return map;
}

template <class Function>
Map apply(Map map, Function function) {
  std::ranges::transform(map.values, map.values.begin(), function);
  return map;
}

Map operator+(Map left, const Map& right);
Map operator-(Map left, const Map& right);
Map operator*(Map left, const Map& right);
Map operator/(Map left, const Map& right);

// Without the activation.
Map convolve(const Map& input, const Conv& conv, const FoldedConv& numbers);
Map activate(Map map, Activation activation);
Map max_pool(const Map& input);
Map average_2x2(const Map& input);
Map frame_mean(const Map& input);
Map scale_channels(const Map& input, const Map& scales);
Map resize(const Map& input, Size size, float step_x, float step_y);
Map concatenate(Map first, const Map& second);
Map slice(const Map& input, int first_channel, int channels);

}  // namespace stagekey::reference
