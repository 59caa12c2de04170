#pragma once

#include <functional>
#include <vector>

#include "frame/pose.h"
#include "frame/set.h"

namespace stagekey {

// Makes a set from simple shapes, in the stage's own axes.
class SetBuilder {
 public:
  static constexpr int kStage = 0;  // The node that the others hang from.

  SetBuilder();

  // From sRGB as 0xRRGGBB.
  static Set::Material paint(uint32_t colour, float roughness = 0.8F, float metallic = 0);
  static Set::Material glow(uint32_t colour);
  // The material with a picture on it. `colour_at` takes places from 0 to 1, and gives linear light.
  Set::Material textured(Set::Material material, Size size, const std::function<glm::vec3(glm::vec2)>& colour_at);

  int add_node(int parent, const Pose& pose = {});
  // A loop of `period` seconds. `pose_at` takes the phase, from 0 to 2 pi.
  void animate(int node, double period, const std::function<Pose(double)>& pose_at);

  void add_box(int node, const Pose& centre, const glm::vec3& size, const Set::Material& material);
  // An outline of radius and height, turned about Z between two pans in degrees. It faces outwards where it rises.
  // A picture goes once round it, and from its last point down to its first.
  void add_lathe(int node, const Pose& pose, const std::vector<glm::vec2>& outline, const Set::Material& material,
                 glm::vec2 pans = {-180, 180});
  // A capsule that hangs from `pose`: `length` between the centres of its round ends. A ball if that is 0.
  void add_capsule(int node, const Pose& pose, float radius, float length, const Set::Material& material);

  Set finish() { return std::move(set_); }

 private:
  void add_mesh(int node, const Pose& pose, Set::Mesh mesh);

  Set set_;
};

}  // namespace stagekey
