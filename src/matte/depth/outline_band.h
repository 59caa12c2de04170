#pragma once

#include <algorithm>
#include <opencv2/imgproc.hpp>

namespace stagekey {

// The erosion and dilation of a matte, which the fusion paper uses for its trimap and its boundaries.
struct OutlineBand {
  cv::Mat1b eroded;
  cv::Mat1b dilated;

  // The paper gives no kernel. Ours is a square whose radius is 10 pixels at 1080p, and scales with the shorter side.
  static int radius(cv::Size frame) { return std::max(1, (std::min(frame.width, frame.height) + 54) / 108); }

  void find(const cv::Mat1b& matte, cv::Size frame) {
    const cv::Mat1b square = cv::Mat1b::ones(2 * radius(frame) + 1, 2 * radius(frame) + 1);
    cv::erode(matte, eroded, square);
    cv::dilate(matte, dilated, square);
  }
};

}  // namespace stagekey
