#pragma once

#include <opencv2/core.hpp>

namespace stagekey {

// A view of the set. Colour is premultiplied in linear light and then coded as sRGB. Depth is as in projection.h.
struct SetLayers {
  cv::Mat4b colour;
  cv::Mat1f depth;
  // The see-through surfaces again, alone, for where they come before the subject. Empty if none is in view.
  cv::Mat4b glass_colour;
  cv::Mat1f glass_depth;
};

}  // namespace stagekey
