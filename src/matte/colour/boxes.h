#pragma once

#include <opencv2/core.hpp>
#include <vector>

#include "base/size.h"

namespace stagekey {

using Boxes = std::vector<cv::Rect>;

inline Size to_size(cv::Size size) { return {size.width, size.height}; }
inline Rect to_rect(cv::Rect box) { return {box.x, box.y, to_size(box.size())}; }
inline bool contains(cv::Rect outer, cv::Rect inner) { return (outer & inner) == inner; }

double total_area(const Boxes& boxes);

// Joins boxes until none overlap and at most `most` are left.
Boxes join_boxes(const Boxes& boxes, size_t most);

// A box around each connected part of a mask.
Boxes boxes_around(const cv::Mat& mask);

}  // namespace stagekey
