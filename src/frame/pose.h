#pragma once

#include <cmath>
#include <numbers>

#include <glm/gtc/quaternion.hpp>

// The stage is right-handed and in metres: +X right, +Y forward, +Z up, with the floor at Z = 0.
// A camera's or a tracker's own axes are the same way round, so with no rotation it looks along +Y.
namespace stagekey {

// In degrees, as in FreeD: pan turns right, tilt looks up, and roll is clockwise seen from behind.
struct Angles {
  double pan = 0;
  double tilt = 0;
  double roll = 0;

  bool operator==(const Angles&) const = default;
};

inline glm::dquat to_rotation(const Angles& angles) {
  return glm::angleAxis(glm::radians(-angles.pan), glm::dvec3(0, 0, 1)) *
         glm::angleAxis(glm::radians(angles.tilt), glm::dvec3(1, 0, 0)) *
         glm::angleAxis(glm::radians(angles.roll), glm::dvec3(0, 1, 0));
}

inline Angles to_angles(const glm::dquat& rotation) {
  const glm::dmat3 axes = glm::mat3_cast(rotation);
  const glm::dvec3 &right = axes[0], &forward = axes[1], &up = axes[2];
  const double level = std::hypot(forward.x, forward.y);
  const double tilt = glm::degrees(std::atan2(forward.z, level));
  // Straight up or down, pan and roll are the same turn.
  if (level < 1e-9) return {glm::degrees(std::atan2(-right.y, right.x)), tilt, 0};
  return {glm::degrees(std::atan2(forward.x, forward.y)), tilt, glm::degrees(std::atan2(-right.z, up.z))};
}

// The axis of the shorter way round, with the angle in radians as its length.
inline glm::dvec3 to_rotation_vector(const glm::dquat& rotation) {
  const glm::dvec3 axis(rotation.x, rotation.y, rotation.z);
  const double sine = glm::length(axis);
  return sine == 0 ? axis : axis * std::copysign(2 * std::atan2(sine, std::abs(rotation.w)) / sine, rotation.w);
}

inline glm::dquat from_rotation_vector(const glm::dvec3& vector) {
  const double angle = glm::length(vector);
  return angle == 0 ? glm::dquat(1, 0, 0, 0) : glm::angleAxis(angle, vector / angle);
}

// Takes points from a body's own axes to its parent's.
struct Pose {
  glm::dvec3 position{0};
  glm::dquat rotation{1, 0, 0, 0};

  glm::dvec3 operator*(const glm::dvec3& point) const { return position + rotation * point; }
  Pose operator*(const Pose& child) const { return {*this * child.position, rotation * child.rotation}; }
  Pose inverse() const { return {glm::conjugate(rotation) * -position, glm::conjugate(rotation)}; }
  glm::dmat4 matrix() const { return glm::translate(glm::dmat4(1), position) * glm::mat4_cast(rotation); }
  bool operator==(const Pose&) const = default;
};

inline Pose interpolate(const Pose& from, const Pose& to, double share) {
  if (from == to) return from;  // To the last bit, so that a still camera is seen to be still.
  return {glm::mix(from.position, to.position, share), glm::normalize(glm::slerp(from.rotation, to.rotation, share))};
}

// From the axes of glTF, OpenVR and ARKit (+Y up, -Z forward) to ours.
constexpr Pose kFromYUp{{0, 0, 0}, {std::numbers::sqrt2 / 2, std::numbers::sqrt2 / 2, 0, 0}};
// From the axes of a Lens (+Y down, +Z forward) to ours.
constexpr Pose kFromLensAxes{{0, 0, 0}, {std::numbers::sqrt2 / 2, -std::numbers::sqrt2 / 2, 0, 0}};

}  // namespace stagekey
