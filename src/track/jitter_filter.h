#pragma once

#include <deque>
#include <optional>

#include "frame/tracking.h"

namespace stagekey {

// Holds the pose exactly still while the tracker only trembles, and passes it on untouched once the camera moves.
// The play that it allows is set by the noise that it measures, so clean tracking is never changed.
class JitterFilter {
 public:
  // `strength` scales the play. 0 turns the filter off.
  Pose filter(const TrackingSample& sample, double strength);

 private:
  // For position in metres, or rotation in radians.
  class Play {
   public:
    // `roughness` is the size of the second difference, and `travel` the distance from the recent average.
    double allow(double roughness, double travel, double strength, double most);

   private:
    std::deque<double> roughness_;
  };

  std::optional<TrackingSample> last_;
  Pose before_last_;
  Pose average_;
  Pose held_;
  Play shift_;
  Play turn_;
};

}  // namespace stagekey
