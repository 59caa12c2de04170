#pragma once

#include <algorithm>

#include "frame/pixel.h"
#include "matte/depth/shared_matting.h"

namespace stagekey {

// The foreground's colour at a solved pixel: the picture's, with the background's share of it replaced.
// Unlike a sampled colour, it keeps the picture's detail and bit depth, and is exact where alpha is 1.
template <class Channel>
void write_edge_colour(const Estimate& estimate, const Channel* picture, Channel* foreground) {
  constexpr float kScale = 1.0F / kFull<Channel>;
  for (int c = 0; c < 3; ++c) {
    foreground[c] =
        rescale<Channel>(static_cast<float>(picture[c]) * kScale + (1 - estimate.alpha) * estimate.contrast[c]);
  }
}

}  // namespace stagekey
