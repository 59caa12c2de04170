#pragma once

#include <glm/glm.hpp>

#include "frame/convert.h"
#include "frame/frame.h"
#include "support/images.h"

// For tests of the composite.
namespace stagekey::test {

inline Matte empty_matte(Size size) {
  Matte matte{Image(size, PixelFormat::rgba8)};
  clear(matte.rgba.mutable_view());
  return matte;
}

// The middle of what is bright red in a picture, or NaN.
inline glm::dvec2 find_red_marker(const Image& picture) {
  glm::dvec3 sum(0);
  for (int y = 0; y < picture.size().height; ++y) {
    for (int x = 0; x < picture.size().width; ++x) {
      const double redness = level(picture, x, y, 0) - level(picture, x, y, 2);
      if (redness > 40) sum += redness * glm::dvec3(x, y, 1);
    }
  }
  return glm::dvec2(sum) / sum.z;
}

}  // namespace stagekey::test
