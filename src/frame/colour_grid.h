#pragma once

#include <array>
#include <vector>

#include "frame/pixel.h"

// Local mean colours, for effects that look at a pixel's surroundings.
namespace stagekey {

// A weighted sum of colours.
struct Tally {
  std::array<float, 4> sum{};  // The last is the weight.

  template <class Channel>
  void add(const Channel* pixel, float weight) {
    for (int c = 0; c < 3; ++c) sum[c] += weight * static_cast<float>(pixel[c]);
    sum[3] += weight;
  }

  void add(const Tally& other, float weight) {
    for (int c = 0; c < 4; ++c) sum[c] += weight * other.sum[c];
  }

  // Black if nothing was added.
  template <class Channel>
  std::array<Channel, 4> mean(Channel alpha) const {
    const auto channel = [&](int c) { return sum[3] > 0 ? nearest<Channel>(sum[c] / sum[3]) : Channel{0}; };
    return {channel(0), channel(1), channel(2), alpha};
  }
};

// One Tally for each square of a picture.
class ColourGrid {
 public:
  ColourGrid(Size picture, int side)
      : size_{divide_up(picture.width, side), divide_up(picture.height, side)}, cells_(size_.area()) {}

  Size size() const { return size_; }
  Tally* row(int y) { return &cells_[static_cast<size_t>(y) * size_.width]; }

  // Convolves both axes with a kernel of odd length.
  void spread(const std::vector<float>& kernel);

  // Between the four nearest cells. Cell centres are at whole coordinates.
  Tally at(float x, float y) const;

 private:
  Size size_;
  std::vector<Tally> cells_;
};

}  // namespace stagekey
