#include "matte/colour/boxes.h"

#include <algorithm>
#include <limits>
#include <opencv2/imgproc.hpp>

namespace stagekey {
namespace {

void absorb(Boxes& apart, cv::Rect box) {
  for (;;) {
    const auto other = std::ranges::find_if(apart, [&](cv::Rect candidate) { return !(candidate & box).empty(); });
    if (other == apart.end()) break;
    box |= *other;
    apart.erase(other);
  }
  apart.push_back(box);
}

// The box around the two whose joining adds the least area.
cv::Rect cheapest_join(const Boxes& boxes) {
  cv::Rect best;
  int least = std::numeric_limits<int>::max();
  for (size_t i = 0; i < boxes.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const cv::Rect both = boxes[i] | boxes[j];
      const int added = both.area() - boxes[i].area() - boxes[j].area();
      if (added < least) best = both;
      least = std::min(least, added);
    }
  }
  return best;
}

}  // namespace

double total_area(const Boxes& boxes) {
  double area = 0;
  for (const cv::Rect& box : boxes) area += box.area();
  return area;
}

Boxes join_boxes(const Boxes& boxes, size_t most) {
  Boxes apart;
  for (const cv::Rect& box : boxes) absorb(apart, box);
  while (apart.size() > most) absorb(apart, cheapest_join(apart));
  return apart;
}

Boxes boxes_around(const cv::Mat& mask) {
  std::vector<std::vector<cv::Point>> outlines;
  cv::findContours(mask, outlines, cv::RETR_EXTERNAL, cv::CHAIN_APPROX_SIMPLE);
  Boxes boxes(outlines.size());
  std::ranges::transform(outlines, boxes.begin(), [](const auto& outline) { return cv::boundingRect(outline); });
  return boxes;
}

}  // namespace stagekey
