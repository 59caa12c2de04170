#pragma once

#include <opencv2/core.hpp>

#include "base/workers.h"

namespace stagekey {

// Antialiasing after the fact, for software OpenGL, where multisampling more than doubles the time to draw.
// It follows each stair step to its ends, and blends across it as the straight edge through those ends would.
void smooth_edges(const cv::Mat4b& jagged, cv::Mat4b& smooth, Workers& workers);

}  // namespace stagekey
