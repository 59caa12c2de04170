#pragma once

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "base/size.h"
#include "base/workers.h"

namespace stagekey {

// The erosion and dilation of part of a matte, which the fusion paper uses for its trimap and its boundaries.
struct OutlineBand {
  // The paper gives no kernel. Ours is a square whose radius is 10 pixels at 1080p, and scales with the shorter side.
  static int radius(cv::Size frame) { return std::max(1, (std::min(frame.width, frame.height) + 54) / 108); }

  OutlineBand(const cv::Mat1b& matte, cv::Rect part) {
    const int side = 2 * radius(matte.size()) + 1;
    const cv::Mat1b square = cv::Mat1b::ones(side, side);
    cv::erode(matte(part), eroded, square);
    cv::dilate(matte(part), dilated, square);
  }

  cv::Mat1b eroded;
  cv::Mat1b dilated;
};

// Calls body(strip) for horizontal strips of the frame, in parallel.
template <class Body>
void for_each_strip(Workers& workers, cv::Size frame, const Body& body) {
  constexpr int kRows = 96;
  workers.run(divide_up(frame.height, kRows), [&](int strip, int /*worker*/) {
    body(cv::Rect(0, strip * kRows, frame.width, kRows) & cv::Rect({}, frame));
  });
}

}  // namespace stagekey
