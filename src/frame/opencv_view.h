#pragma once

// For the folders that link OpenCV. The frame library itself does not.

#include <opencv2/core.hpp>

#include "frame/image.h"

namespace stagekey {

// The same pixels, not a copy. OpenCV has no read-only matrix, so hold the result as const where the view is.
inline cv::Mat as_mat(ImageView view) {
  const int bytes = bytes_per_channel(view.format);
  const int integer_depth = bytes == 1 ? CV_8U : CV_16U;
  const int type = CV_MAKETYPE(bytes == 4 ? CV_32F : integer_depth, channel_count(view.format));
  return {view.size.height, view.size.width, type, const_cast<uint8_t*>(view.data), static_cast<size_t>(view.stride)};
}

inline cv::Mat as_mat(const Image& image) { return as_mat(image.view()); }

inline ImageView as_view(const cv::Mat1b& grey) {
  return {grey.data, {grey.cols, grey.rows}, static_cast<ptrdiff_t>(grey.step), PixelFormat::grey8};
}

// OpenCV's own pool would spin against our threads and ignore the user's limit on them.
inline void keep_opencv_on_calling_thread() { [[maybe_unused]] static const bool once = (cv::setNumThreads(0), true); }

}  // namespace stagekey
