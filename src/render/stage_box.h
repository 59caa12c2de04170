#pragma once

#include <vector>

#include "frame/camera.h"
#include "frame/frame.h"
#include "render/look.h"

namespace stagekey {

// Keeps only what is inside a stage box.
class StageBoxCutter {
 public:
  // For a matte that is made from depth: what is outside the box is moved far away, to join the background.
  DepthMap push_away(const DepthMap& depth, const Camera& camera, const StageBox& box);
  // The matte with no alpha outside the box. Where it has no depth it is a card.
  Matte cut(const Matte& matte, const Camera& camera, const StageBox& box, double card_distance);

 private:
  void find_rays(const Lens& lens);
  // grey8 at the depth's size: 255 inside, and 0 outside. A `default_metres` of 0 counts unknown depth as inside.
  Image inside(const DepthMap& depth, const Camera& camera, const StageBox& box, float default_metres);

  Lens lens_;
  std::vector<glm::vec2> rays_;
};

}  // namespace stagekey
