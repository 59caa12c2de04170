#include "render/lamps.h"

#include <algorithm>

#include "render/projection.h"

namespace stagekey {
namespace {

constexpr float kHeadHeight = 1.5F;
// The default light shines through roofs, as a studio's does into a set that has none.
constexpr float kLowestCeiling = 2.2F;

Pose looking(const glm::dvec3& position, const glm::dvec3& direction) {
  const double pan = std::atan2(direction.x, direction.y);
  const double tilt = std::atan2(direction.z, std::hypot(direction.x, direction.y));
  return {position, to_rotation({glm::degrees(pan), glm::degrees(tilt), 0})};
}

void add_perspective_view(Lamp& lamp, const glm::vec3& direction, float half_angle) {
  // A little wider than the light, so that filtering never reaches past the edge.
  lamp.view_width = 2.04F * std::tan(std::clamp(half_angle, 0.01F, glm::radians(80.0F)));
  const double focal = 1 / lamp.view_width;
  lamp.views.push_back(clip_matrix({looking(lamp.position, direction), {{1, 1}, focal, focal, 0, 0}}));
}

void add_views(Lamp& lamp, float floor, float reach) {
  if (lamp.kind == Set::LightKind::spot) {
    add_perspective_view(lamp, lamp.direction, std::acos(lamp.cone.x));
  } else if (lamp.kind == Set::LightKind::point) {
    for (int face = 0; face < 6; ++face) {
      glm::vec3 direction(0);
      direction[face / 2] = face % 2 == 0 ? 1 : -1;
      add_perspective_view(lamp, direction, glm::radians(45.0F));
    }
  } else {
    glm::dmat4 box = glm::scale(glm::dmat4(1), glm::dvec3(1, 1, -0.02) / double{reach});
    box[3].z = 0.5;
    lamp.views.emplace_back(box * (looking({0, 0, floor}, lamp.direction) * kFromLensAxes).inverse().matrix());
    lamp.view_width = 2 * reach;
  }
}

}  // namespace

LampPlan::LampPlan(const Set& set, const std::vector<glm::mat4>& nodes, float floor) : floor_(floor) {
  const auto strength = [&](const Set::Light& light) {
    const glm::vec3 away = glm::vec3(nodes[light.node][3]) - glm::vec3(0, 0, floor + kHeadHeight);
    const float falloff = light.kind == Set::LightKind::sun ? 1 : std::max(1.0F, glm::dot(away, away));
    return std::max({light.intensity.x, light.intensity.y, light.intensity.z}) / falloff;
  };
  std::ranges::copy_if(set.lights, std::back_inserter(lights_), [&](const auto& light) { return strength(light) > 0; });
  std::ranges::stable_sort(lights_, std::greater(), strength);
  lights_.resize(std::min<size_t>(lights_.size(), kMaxLamps));
  float total = 0;
  for (const Set::Light& light : lights_) total += strength(light);
  for (Set::Light& light : lights_) light.intensity /= total;
}

std::vector<Lamp> LampPlan::lamps(const std::vector<glm::mat4>& nodes, const Lighting& lighting, float reach) const {
  std::vector<Lamp> lamps;
  lamps.reserve(kMaxLamps);
  for (const Set::Light& light : lights_) {
    const glm::mat4& node = nodes[light.node];
    const float outer = std::cos(light.outer_cone);
    lamps.push_back({.kind = light.kind,
                     .position = node[3],
                     .direction = -glm::normalize(glm::vec3(node[2])),
                     .intensity = light.intensity,
                     .cone = {outer, std::max(std::cos(light.inner_cone), outer + 1e-3F)}});
  }
  if (lamps.empty()) {
    lamps.push_back({.direction = to_rotation({-lighting.key_pan, -52, 0}) * glm::dvec3(0, 1, 0),
                     .intensity = {0.6F, 0.57F, 0.52F},
                     .ceiling = floor_ + kLowestCeiling});
  }
  for (Lamp& lamp : lamps) {
    lamp.intensity *= static_cast<float>(lighting.lights);
    add_views(lamp, floor_, reach);
  }
  return lamps;
}

}  // namespace stagekey
