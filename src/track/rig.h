#pragma once

#include <optional>

#include "frame/tracking.h"
#include "track/lens_table.h"

namespace stagekey {

// What turns a tracker's samples into the camera.
struct Rig {
  double delay = 0;      // Seconds. A frame takes the pose of its capture time plus this.
  double smoothing = 1;  // The jitter filter's strength.
  Pose origin;           // The stage, in the tracker's world.
  Pose offset;           // The lens's entrance pupil, in the tracker's own axes.
  Angles level;          // A last small turn of the camera about itself.
  std::optional<Lens> lens;
  LensTable zoom_table;

  Pose camera_pose(const Pose& tracker) const;

  // The calibrated lens, or else the tracker's, if either is known.
  std::optional<Lens> lens_for(const TrackingSample& sample, Size size) const;

  // The paper's initial rotation correction, for a tracker mounted any way round: the camera is now level and looks
  // along the stage's +Y.
  void zero_rotation(const Pose& tracker);
  // The paper's horizontal alignment correction: the camera is now level, whichever way it faces.
  void zero_level(const Pose& tracker);
  // Puts the stage origin `height` below the camera, and turns +Y to the way it faces.
  void zero_origin(const Pose& tracker, double height);
};

}  // namespace stagekey
