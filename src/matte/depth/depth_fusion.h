#pragma once

#include <memory>
#include <optional>

#include "frame/frame.h"
#include "matte/depth/depth_range.h"

namespace stagekey {

// The default way to use depth. The network says who is a person; depth adds what they hold, and removes what is
// flat on a wall or out of range. While depth is missing, stale or unreliable, the matte fades to the network's.
class DepthFusion {
 public:
  DepthFusion(const DepthRange& range, int threads);
  ~DepthFusion();

  // Changes `rgba`, the network's matte of the frame, in place. Returns the subject's depth, while there is any.
  std::optional<DepthMap> refine(const Frame& frame, MutableImageView rgba);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace stagekey
