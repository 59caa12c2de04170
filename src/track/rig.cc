#include "track/rig.h"

namespace stagekey {

Pose Rig::camera_pose(const Pose& tracker) const {
  return origin.inverse() * tracker * offset * Pose{.rotation = to_rotation(level)};
}

std::optional<Lens> Rig::lens_for(const TrackingSample& sample, Size size) const {
  std::optional<Lens> chosen = lens ? lens : sample.lens;
  if (!zoom_table.empty() && (sample.zoom || !chosen)) chosen = lens_at(zoom_table, sample.zoom.value_or(0));
  return chosen ? std::optional(fit_to_width(*chosen, size)) : std::nullopt;
}

void Rig::zero_rotation(const Pose& tracker) {
  offset.rotation = glm::conjugate((origin.inverse() * tracker).rotation);
  level = {};
}

void Rig::zero_level(const Pose& tracker) {
  level = {};
  const glm::dquat tilted = camera_pose(tracker).rotation;
  level = to_angles(glm::conjugate(tilted) * to_rotation({.pan = to_angles(tilted).pan}));
}

void Rig::zero_origin(const Pose& tracker, double height) {
  const Pose camera = camera_pose(tracker);
  origin =
      origin * Pose{camera.position - glm::dvec3(0, 0, height), to_rotation({.pan = to_angles(camera.rotation).pan})};
}

}  // namespace stagekey
