#pragma once

#include "frame/camera.h"

namespace stagekey {

// Nothing nearer is drawn. The depth buffer holds this over the distance, which is precise all the way out.
constexpr float kNearMetres = 0.02F;

// From the stage to OpenGL's clip space, for a camera with no distortion.
inline glm::mat4 clip_matrix(const Camera& camera) {
  const Lens& lens = camera.lens;
  glm::dmat4 projection(0);
  projection[0].x = 2 * lens.fx / lens.size.width;
  projection[1].y = 2 * lens.fy / lens.size.height;
  projection[2] = {(2 * lens.cx + 1) / lens.size.width - 1, (2 * lens.cy + 1) / lens.size.height - 1, 0, 1};
  projection[3].z = kNearMetres;
  return projection * camera.lens_to_stage().inverse().matrix();
}

}  // namespace stagekey
