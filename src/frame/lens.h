#pragma once

#include "base/size.h"

namespace stagekey {

// A pinhole camera, in pixels of a picture of `size`. Pixel centres are at whole coordinates.
struct Lens {
  Size size;
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;
};

}  // namespace stagekey
