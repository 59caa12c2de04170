#pragma once

#include <array>

#include "frame/depth.h"
#include "frame/lens.h"

namespace stagekey {

// A depth camera that sees from beside the colour camera.
struct DepthCamera {
  Lens lens;  // Its pictures are rectified, so distortion is not used.
  // A point in its axes becomes rotation * point + translation in the colour camera's.
  std::array<double, 9> rotation{1, 0, 0, 0, 1, 0, 0, 0, 1};  // Row by row.
  std::array<double, 3> translation{};                        // Metres.
};

// The depth as the colour camera would have seen it, in about as much detail as it had. Where two surfaces land on
// one pixel the nearer wins, and what the depth camera could not see is unknown.
DepthMap register_depth(const DepthMap& unaligned, const DepthCamera& camera, const Lens& colour);

}  // namespace stagekey
