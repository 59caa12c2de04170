#pragma once

#include <memory>

#include "frame/frame.h"
#include "matte/depth/depth_range.h"

namespace stagekey {

// The fusion paper's matte from depth alone: filters, one threshold, a trimap, and Shared Matting.
class DepthMatter {
 public:
  DepthMatter(const DepthRange& range, int threads);
  ~DepthMatter();

  // The matte is empty for a frame that has no depth, or nothing in front of its background.
  Matte process(const Frame& frame);

  // Makes that matte and fuses it into `learned`, the network's, by Boundary-Selective Fusion. Returns its depth.
  std::optional<DepthMap> fuse(const Frame& frame, MutableImageView learned);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace stagekey
