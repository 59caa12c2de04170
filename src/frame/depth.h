#pragma once

#include "frame/image.h"

namespace stagekey {

// Distance along the optical axis, registered to the colour picture: it covers the same view, at any size.
struct DepthMap {
  Image counts;  // grey16. Zero means unknown.
  float metres_per_count = 0.001F;
};

}  // namespace stagekey
