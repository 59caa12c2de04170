#pragma once

#include <vector>

#include "frame/set.h"
#include "render/look.h"

namespace stagekey {

constexpr int kMaxLamps = 8;

// A light as it stands on the stage.
struct Lamp {
  Set::LightKind kind = Set::LightKind::sun;
  glm::vec3 position{0};
  glm::vec3 direction{0, 0, -1};
  glm::vec3 intensity{1};
  glm::vec2 cone{0};             // The cosines of a spot's outer and inner angles.
  std::vector<glm::mat4> views;  // From the stage to each of its shadow maps. A point has six: +X, -X, +Y and so on.
  float view_width = 0;          // In metres: for a sun anywhere, and otherwise one metre away.
  float ceiling = 1e9F;          // What is higher casts no shadow.
};

// Turns the set's lights into lamps, or makes a default one.
class LampPlan {
 public:
  // The brightest lights are chosen, and exposed for a subject at the stage origin as the real camera is, since files
  // disagree on units by a factor of thousands.
  LampPlan(const Set& set, const std::vector<glm::mat4>& nodes, float floor);

  // `reach` is the radius about the stage origin in which a sun casts shadows.
  std::vector<Lamp> lamps(const std::vector<glm::mat4>& nodes, const Lighting& lighting, float reach) const;
  // The light from straight above that is not from any lamp.
  float ambient() const { return lights_.empty() ? 0.62F : 0.25F; }

 private:
  std::vector<Set::Light> lights_;
  float floor_;
};

}  // namespace stagekey
