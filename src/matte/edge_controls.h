#pragma once

#include "frame/image.h"

namespace stagekey {

constexpr double kMaxEdgePixels = 100;

// A compositor's last word on the matte, applied in this order.
struct EdgeControls {
  double black_point = 0;  // Alpha at or below this becomes 0,
  double white_point = 1;  // and at or above this, 1.
  double choke = 0;        // Pixels to move the edge inward, or outward if negative.
  double feather = 0;      // Pixels to soften it by on each side.

  bool operator==(const EdgeControls&) const = default;
};

// Throws a UsageError that names the control at fault.
void check_edge_controls(const EdgeControls& controls);

// Changes only the alpha of an rgba8 or rgba16 image.
void apply_edge_controls(const EdgeControls& controls, MutableImageView rgba);

}  // namespace stagekey
