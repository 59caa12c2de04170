#pragma once

#include "matte/depth/matte_history.h"
#include "matte/depth/people.h"

namespace stagekey {

// What is known of a frame when deciding what to add to its matte and what to remove.
struct Evidence {
  const Scene& scene;
  const People& people;
  const MatteHistory& history;
  bool trusts_edges = true;  // Otherwise depth and picture disagree, and nothing new is added to or cut from a person.
};

}  // namespace stagekey
