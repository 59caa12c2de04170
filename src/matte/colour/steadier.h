#pragma once

#include <vector>

#include "frame/image.h"

namespace stagekey {

// Brightening a dark shot brightens its noise, which makes the matte's edge shimmer. This halves the small changes in
// alpha from frame to frame, and leaves the large ones, which are movement.
class Steadier {
 public:
  void forget() { previous_.clear(); }

  // Does nothing at a low `gain`. Between calls of forget(), the pictures have one size.
  void steady(MutableImageView rgba, float gain);

 private:
  std::vector<uint16_t> previous_;  // Alpha, at 16 bits.
};

}  // namespace stagekey
