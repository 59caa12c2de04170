#pragma once

#include <memory>

#include "frame/depth.h"
#include "frame/lens.h"

namespace stagekey {

// librealsense's decimation, disparity, spatial, temporal and hole filters, in its recommended order and with its
// default settings, for the frames of one video. Depth from any camera is treated as a D435's.
class RealSenseFilters {
 public:
  RealSenseFilters();
  ~RealSenseFilters();

  // Half the size, rounded down.
  DepthMap apply(const DepthMap& depth, const Lens& lens);

 private:
  class Chain;
  std::unique_ptr<Chain> chain_;
};

}  // namespace stagekey
