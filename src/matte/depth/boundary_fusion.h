#pragma once

#include <opencv2/core.hpp>

#include "base/workers.h"
#include "frame/image.h"

namespace stagekey {

// Boundary-Selective Fusion, as published. It keeps its working memory from one frame to the next.
class BoundaryFusion {
 public:
  explicit BoundaryFusion(Workers& workers) : workers_(workers) {}

  // Both mattes are rgba8 or both rgba16, and the result replaces `learned`.
  // A pixel takes its colour from the matte that gave it its alpha.
  void fuse(MutableImageView learned, ImageView from_depth);

 private:
  template <class Channel>
  void unite(MutableImageView learned, ImageView from_depth);
  template <class Channel>
  void keep_largest(MutableImageView rgba);

  Workers& workers_;
  cv::Mat1b learned_;
  cv::Mat1b depth_;
  cv::Mat1b union_;
  cv::Mat1i components_;
};

}  // namespace stagekey
