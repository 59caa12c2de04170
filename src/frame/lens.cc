#include "frame/lens.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace stagekey {

Lens Lens::resized(Size other) const {
  const double across = static_cast<double>(other.width) / size.width;
  const double down = static_cast<double>(other.height) / size.height;
  return {other, fx * across, fy * down, (cx + 0.5) * across - 0.5, (cy + 0.5) * down - 0.5, distortion};
}

Lens usual_lens(Size size) {
  const double focal =
      std::max(size.width, size.height) / (2 * std::tan(kUsualFieldOfViewDegrees * std::numbers::pi / 360));
  return {size, focal, focal, (size.width - 1) / 2.0, (size.height - 1) / 2.0};
}

}  // namespace stagekey
