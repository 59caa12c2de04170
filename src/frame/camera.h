#pragma once

#include "frame/lens.h"
#include "frame/pose.h"

namespace stagekey {

// The point (x, y, 1) that a pixel sees: the inverse of Lens::project, by Newton's method.
inline glm::dvec3 ray_through(const Lens& lens, const glm::dvec2& pixel) {
  glm::dvec2 ray((pixel.x - lens.cx) / lens.fx, (pixel.y - lens.cy) / lens.fy);
  if (lens.distortion == decltype(lens.distortion){}) return {ray, 1};
  const auto miss = [&](const glm::dvec2& guess) {
    const auto [x, y] = lens.project(guess.x, guess.y);
    return glm::dvec2(x, y) - pixel;
  };
  constexpr double kStep = 1e-6;
  glm::dvec2 error = miss(ray);
  for (int i = 0; i < 12 && glm::length(error) > 1e-3; ++i) {
    const glm::dmat2 slope(miss(ray + glm::dvec2(kStep, 0)) - error, miss(ray + glm::dvec2(0, kStep)) - error);
    const glm::dvec2 next = ray - glm::inverse(slope) * error * kStep;
    const glm::dvec2 next_error = miss(next);
    if (!(glm::length(next_error) < glm::length(error))) break;  // The polynomial folds back beyond here.
    ray = next;
    error = next_error;
  }
  return {ray, 1};
}

// A lens, with its entrance pupil at a place on the stage.
struct Camera {
  Pose pose;
  Lens lens;

  Pose lens_to_stage() const { return pose * kFromLensAxes; }

  // The pixel that sees a point in front of the camera.
  glm::dvec2 project(const glm::dvec3& point) const {
    const glm::dvec3 seen = lens_to_stage().inverse() * point;
    const auto [x, y] = lens.project(seen.x / seen.z, seen.y / seen.z);
    return {x, y};
  }

  bool operator==(const Camera&) const = default;
};

}  // namespace stagekey
