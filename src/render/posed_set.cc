#include "render/posed_set.h"

#include <algorithm>
#include <cmath>

namespace stagekey {
namespace {

glm::vec3 blend(const glm::vec3& from, const glm::vec3& to, float share) { return glm::mix(from, to, share); }
glm::quat blend(const glm::quat& from, const glm::quat& to, float share) { return glm::slerp(from, to, share); }

template <class Value>
Value sample(const std::vector<Set::Key<Value>>& keys, double seconds, const Value& otherwise) {
  if (keys.empty()) return otherwise;
  const auto after = std::ranges::upper_bound(keys, seconds, {}, &Set::Key<Value>::seconds);
  if (after == keys.begin()) return after->value;
  const auto& before = *(after - 1);
  if (after == keys.end() || before.holds) return before.value;
  return blend(before.value, after->value, (seconds - before.seconds) / (after->seconds - before.seconds));
}

glm::mat4 compose(const glm::vec3& position, const glm::quat& rotation, const glm::vec3& scale) {
  return glm::scale(glm::translate(glm::mat4(1), position) * glm::mat4_cast(glm::normalize(rotation)), scale);
}

// The height at the stage origin of a triangle that lies over it and faces up.
std::optional<double> height_of(const std::array<glm::vec3, 3>& corners) {
  const glm::vec3 u = corners[1] - corners[0];
  const glm::vec3 v = corners[2] - corners[0];
  const glm::vec3 normal = glm::cross(u, v);
  if (!(normal.z > 0.9F * glm::length(normal))) return std::nullopt;
  const glm::vec2 share = glm::inverse(glm::mat2(glm::vec2(u), glm::vec2(v))) * -glm::vec2(corners[0]);
  constexpr float kSlack = 1e-4F;
  if (share.x < -kSlack || share.y < -kSlack || share.x + share.y > 1 + kSlack) return std::nullopt;
  return corners[0].z + share.x * u.z + share.y * v.z;
}

}  // namespace

std::vector<glm::mat4> pose_nodes(const Set& set, const glm::mat4& placement, double seconds) {
  std::vector<glm::mat4> nodes;
  nodes.reserve(set.nodes.size());
  for (const Set::Node& node : set.nodes) nodes.push_back(compose(node.position, node.rotation, node.scale));
  for (const Set::Animation& animation : set.animations) {
    // The last key is shown before the loop starts again.
    const double loops = animation.period > 0 ? std::max(0.0, std::ceil(seconds / animation.period - 1e-6) - 1) : 0;
    const double time = seconds - loops * animation.period;
    const Set::Node& rest = set.nodes[animation.node];
    nodes[animation.node] =
        compose(sample(animation.positions, time, rest.position), sample(animation.rotations, time, rest.rotation),
                sample(animation.scales, time, rest.scale));
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    nodes[i] = (set.nodes[i].parent < 0 ? placement : nodes[set.nodes[i].parent]) * nodes[i];
  }
  return nodes;
}

std::vector<glm::mat4> pose_joints(const Set::Mesh& mesh, const std::vector<glm::mat4>& nodes) {
  std::vector<glm::mat4> joints;
  joints.reserve(mesh.joints.size());
  for (const Set::Joint& joint : mesh.joints) joints.push_back(nodes[joint.node] * joint.inverse_bind);
  return joints;
}

std::optional<double> find_floor(const Set& set, const glm::mat4& placement) {
  constexpr double kAboutLevel = 0.1;
  const std::vector<glm::mat4> nodes = pose_nodes(set, placement, 0);
  std::vector<double> heights;
  for (size_t node = 0; node < nodes.size(); ++node) {
    const size_t second = glm::determinant(nodes[node]) < 0 ? 2 : 1;
    for (const int index : set.nodes[node].meshes) {
      const Set::Mesh& mesh = set.meshes[index];
      if (!mesh.joints.empty()) continue;
      const auto corner = [&](size_t i) {
        return glm::vec3(nodes[node] * glm::vec4(mesh.vertices[mesh.indices[i]].position, 1));
      };
      for (size_t i = 0; i < mesh.indices.size(); i += 3) {
        const auto height = height_of({corner(i), corner(i + second), corner(i + 3 - second)});
        if (height) heights.push_back(*height);
      }
    }
  }
  if (heights.empty()) return std::nullopt;
  if (std::ranges::any_of(heights, [](double height) { return std::abs(height) < kAboutLevel; })) return 0;
  // A rug or a slab lies just over the lowest surface.
  std::ranges::sort(heights);
  return *(std::ranges::upper_bound(heights, heights.front() + kAboutLevel) - 1);
}

}  // namespace stagekey
