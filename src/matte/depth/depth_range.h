#pragma once

#include <limits>

#include "base/error.h"

namespace stagekey {

// The distances, in metres along the optical axis, between which subjects are kept.
struct DepthRange {
  float nearest = 0;
  float farthest = std::numeric_limits<float>::infinity();

  bool contains(float metres, float margin = 0) const {
    return metres >= nearest - margin && metres <= farthest + margin;
  }
  bool operator==(const DepthRange&) const = default;
};

inline void check_range(const DepthRange& range) {
  if (range.nearest >= 0 && range.nearest < range.farthest) return;
  fail<UsageError>("the near limit ({} m) must be from 0 to less than the far limit ({} m)", range.nearest,
                   range.farthest);
}

}  // namespace stagekey
