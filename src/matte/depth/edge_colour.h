#pragma once

#include <algorithm>
#include <limits>

#include "matte/depth/shared_matting.h"

namespace stagekey {

template <class Channel>
Channel to_channel(float share) {
  constexpr float kWhite = std::numeric_limits<Channel>::max();
  return static_cast<Channel>(std::clamp(share * kWhite + 0.5F, 0.0F, kWhite));
}

// The foreground's colour at a solved pixel: the picture's, with the background's share of it replaced.
// Unlike a sampled colour, it keeps the picture's detail and bit depth, and is exact where alpha is 1.
template <class Channel>
void write_edge_colour(const Estimate& estimate, const Channel* picture, Channel* foreground) {
  constexpr float kScale = 1.0F / std::numeric_limits<Channel>::max();
  for (int c = 0; c < 3; ++c) {
    foreground[c] =
        to_channel<Channel>(static_cast<float>(picture[c]) * kScale + (1 - estimate.alpha) * estimate.contrast[c]);
  }
}

}  // namespace stagekey
