#pragma once

#include <optional>
#include <vector>

#include "frame/set.h"

namespace stagekey {

// Each node's transform to the stage at a time in the animation. `placement` is the root's parent.
std::vector<glm::mat4> pose_nodes(const Set& set, const glm::mat4& placement, double seconds);

// For a skinned mesh, the transform to the stage that each joint gives its vertices.
std::vector<glm::mat4> pose_joints(const Set::Mesh& mesh, const std::vector<glm::mat4>& nodes);

// The height of the set's floor at the stage origin: the stage's own if the set has a surface about there, and
// otherwise the lowest one that faces up. Nothing if there is no such surface.
std::optional<double> find_floor(const Set& set, const glm::mat4& placement);

}  // namespace stagekey
