#pragma once

#include <array>

#include "base/size.h"

namespace stagekey {

// A camera, in pixels of a picture of `size`. Pixel centres are at whole coordinates.
// Its axes are x right, y down and z forward.
struct Lens {
  Size size;
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;
  std::array<double, 5> distortion{};  // Brown-Conrady in OpenCV's order: k1, k2, p1, p2, k3.

  // The same view in a picture of another size.
  Lens resized(Size other) const;

  // The pixel that sees the point (x, y, 1).
  std::array<double, 2> project(double x, double y) const {
    const auto& [k1, k2, p1, p2, k3] = distortion;
    const double r2 = x * x + y * y;
    const double radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3));
    return {fx * (x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)) + cx,
            fy * (y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)) + cy};
  }

  bool operator==(const Lens&) const = default;
};

// Across the picture's longer side, as on a RealSense D435 and most phones and webcams.
constexpr int kUsualFieldOfViewDegrees = 69;

// What to assume when the lens is not known.
Lens usual_lens(Size size);

}  // namespace stagekey
