#pragma once

#include "frame/set.h"

namespace stagekey {

// Where the subject stands in it: before a camera at the stage origin, at the default distance.
constexpr glm::dvec3 kBuiltInMark{0, 2, 0};

// A round studio with a view of mountains at sunset. It is still, unless it has orbs that circle the subject.
Set built_in_set(bool has_orbs = false);

}  // namespace stagekey
