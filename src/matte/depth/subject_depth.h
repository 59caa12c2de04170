#pragma once

#include "matte/depth/scene.h"

namespace stagekey {

// The subject's own depth, without the sensor's holes and noise, and without the wall that it sees through hair.
class SubjectDepth {
 public:
  // Takes in the depth of the `trusted` cells, which are certainly the subject's.
  void measure(const Scene& scene, const Cells& trusted);

  // The last measurement, carried out to wherever `alpha` is above zero and a little beyond, so that the map can be
  // enlarged by any method. Elsewhere it is unknown.
  DepthMap cover(const Grid& grid, const CellMask& alpha) const;

 private:
  Cells cells_;
  CellMap<float> metres_;
};

}  // namespace stagekey
