#include "matte/depth/grid.h"

#include <opencv2/imgproc.hpp>

namespace stagekey {
namespace {

CellMask morphed(const Grid& grid, const CellMask& mask, int radius, cv::MorphTypes operation) {
  CellMask result = grid.map<uint8_t>();
  // A square is separable, and so much the faster once it is large enough to differ from a disc.
  const cv::Mat shape =
      cv::getStructuringElement(radius <= 2 ? cv::MORPH_ELLIPSE : cv::MORPH_RECT, {2 * radius + 1, 2 * radius + 1});
  cv::morphologyEx(grid.matrix(mask), grid.matrix(result), operation, shape);
  return result;
}

}  // namespace

Grid::Grid(Size frame) {
  constexpr int kLongerSide = 320;
  const int longer = std::max({frame.width, frame.height, kLongerSide});
  size_ = {divide_up(frame.width * kLongerSide, longer), divide_up(frame.height * kLongerSide, longer)};
  rim_.assign(Size{stride(), size_.height + 2}.area(), 1);
  matrix(rim_) = 0;
}

CellMask Grid::dilated(const CellMask& mask, int radius) const {
  return morphed(*this, mask, radius, cv::MORPH_DILATE);
}

CellMask Grid::eroded(const CellMask& mask, int radius) const { return morphed(*this, mask, radius, cv::MORPH_ERODE); }

cv::Rect Grid::bounds(std::span<const Cell> cells) const {
  cv::Point low(size_.width, size_.height);
  cv::Point high;
  for (const Cell cell : cells) {
    const cv::Point at = position(cell);
    low = {std::min(low.x, at.x), std::min(low.y, at.y)};
    high = {std::max(high.x, at.x + 1), std::max(high.y, at.y + 1)};
  }
  return cells.empty() ? cv::Rect() : cv::Rect(low, high);
}

}  // namespace stagekey
