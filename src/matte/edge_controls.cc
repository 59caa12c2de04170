#include "matte/edge_controls.h"

#include <cmath>
#include <opencv2/imgproc.hpp>

#include "base/error.h"
#include "frame/opencv_view.h"
#include "frame/pixel.h"

namespace stagekey {
namespace {

// Steps by crosses and squares in turn make an octagon, at a cost that grows only with the radius.
void choke(cv::Mat& alpha, double pixels) {
  cv::Mat moved;
  for (int step = 0; step < std::abs(pixels); ++step) {
    const cv::Mat shape = cv::getStructuringElement(step % 2 == 0 ? cv::MORPH_CROSS : cv::MORPH_RECT, {3, 3});
    cv::morphologyEx(alpha, moved, pixels > 0 ? cv::MORPH_ERODE : cv::MORPH_DILATE, shape);
    const double part = std::abs(pixels) - step;
    if (part < 1) cv::addWeighted(moved, part, alpha, 1 - part, 0, moved);
    cv::swap(alpha, moved);
  }
}

}  // namespace

void check_edge_controls(const EdgeControls& controls) {
  if (!(controls.black_point >= 0 && controls.black_point < controls.white_point && controls.white_point <= 1)) {
    fail<UsageError>("the black point ({}) must be below the white point ({}), and both from 0 to 1",
                     controls.black_point, controls.white_point);
  }
  if (!(std::abs(controls.choke) <= kMaxEdgePixels)) {
    fail<UsageError>("the choke is {}, but must be from -{} to {}", controls.choke, kMaxEdgePixels, kMaxEdgePixels);
  }
  if (!(controls.feather >= 0 && controls.feather <= kMaxEdgePixels)) {
    fail<UsageError>("the feather is {}, but must be from 0 to {}", controls.feather, kMaxEdgePixels);
  }
}

void apply_edge_controls(const EdgeControls& controls, MutableImageView rgba) {
  if (controls == EdgeControls{}) return;
  keep_opencv_on_calling_thread();
  cv::Mat pixels = as_mat(rgba);
  cv::Mat alpha;
  cv::extractChannel(pixels, alpha, 3);
  const double full = is_deep(rgba.format) ? kFull<uint16_t> : kFull<uint8_t>;
  const double slope = 1 / (controls.white_point - controls.black_point);
  alpha.convertTo(alpha, -1, slope, -controls.black_point * slope * full);
  choke(alpha, controls.choke);
  // A Gaussian has nearly died out at twice its deviation.
  if (controls.feather > 0) cv::GaussianBlur(alpha, alpha, {}, controls.feather / 2, 0, cv::BORDER_REPLICATE);
  cv::insertChannel(alpha, pixels, 3);
}

}  // namespace stagekey
