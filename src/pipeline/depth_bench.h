#pragma once

#include <vector>

#include "matte/matter.h"

namespace stagekey {

// Puts a ball in the arms of the benchmark's figure, gives the clip a D435's depth, and times what depth adds.
class DepthBench {
 public:
  // Paints the ball into `clip`.
  DepthBench(std::vector<Image>& clip, Method method, int threads);

  // Returns milliseconds. The figure is no person to the network, so its true alpha is first put into `rgba`, untimed.
  double process(int index, MutableImageView rgba);

  // Throws unless the last matte has the ball, since the time would then leave out the work on its edge.
  void check(int index, ImageView rgba) const;

 private:
  std::vector<Frame> frames_;
  std::vector<Image> figures_;
  Method method_;
  DepthFusion fusion_;
  DepthMatter depth_;
};

}  // namespace stagekey
