#pragma once

#include <optional>

#include "frame/lens.h"
#include "frame/pose.h"

namespace stagekey {

// What a tracker said at one moment, in our axes but before any correction.
struct TrackingSample {
  double seconds = 0;
  Pose pose;
  std::optional<double> zoom;  // The lens encoder, in its maker's units.
  std::optional<Lens> lens;    // From a tracker that knows the optics. Its size has only the sensor's shape.
};

}  // namespace stagekey
