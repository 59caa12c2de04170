#include "matte/colour/subject.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "frame/opencv_view.h"
#include "frame/pixel.h"

namespace stagekey {
namespace {

// Levels of 8-bit alpha.
constexpr int kFaint = 24;
constexpr int kEven = 128;
constexpr int kSure = 192;
constexpr int kOpaque = 250;

// A person is sure for the most part, with a thin soft edge. A ghost is soft all over.
constexpr double kLeastSureShare = 0.3;
constexpr int kLeastSureCells = 3;
// In cells. A blurred hand may be this far from its body, and stray hair this far from anything.
constexpr int kLimbReach = 12;
constexpr int kWispReach = 4;

// One sample of alpha for each square of pixels.
class Grid {
 public:
  explicit Grid(ImageView rgba) : pixels_(0, 0, rgba.size.width, rgba.size.height) {
    constexpr double kCells = 30000;
    side_ = cvCeil(std::sqrt(pixels_.area() / kCells));
    alpha.create(divide_up(pixels_.height, side_), divide_up(pixels_.width, side_));
    const auto middle = [&](int cell, int end) { return std::min(cell * side_ + side_ / 2, end - 1); };
    with_layout(rgba.format, [&]<class Channel, int>() {
      for (int y = 0; y < alpha.rows; ++y) {
        const Channel* row = rgba.row<Channel>(middle(y, pixels_.height));
        for (int x = 0; x < alpha.cols; ++x) alpha(y, x) = rescale<uint8_t>(row[4 * middle(x, pixels_.width) + 3]);
      }
    });
  }

  cv::Rect pixels_of(cv::Rect cells) const { return cv::Rect(cells.tl() * side_, cells.size() * side_) & pixels_; }

  // Calls visit(x, y) for each pixel of the cells that `mask` marks. It covers `cells`.
  template <class Visit>
  void for_each_pixel(const cv::Mat1b& mask, cv::Rect cells, const Visit& visit) const {
    std::vector<cv::Point> marked;
    cv::findNonZero(mask, marked);
    for (const cv::Point cell : marked) {
      const cv::Rect square = pixels_of({cell + cells.tl(), cv::Size(1, 1)});
      for (int y = square.y; y < square.br().y; ++y) {
        for (int x = square.x; x < square.br().x; ++x) visit(x, y);
      }
    }
  }

  cv::Rect all() const { return {{}, alpha.size()}; }

  cv::Mat1b alpha;

 private:
  cv::Rect pixels_;
  int side_;
};

cv::Mat1b grow(const cv::Mat& mask, int cells) {
  cv::Mat1b grown;
  cv::dilate(mask, grown, cv::Mat1b::ones(2 * cells + 1, 2 * cells + 1));
  return grown;
}

// The connected parts of `whole` for which keep(their cells in `marks`, all their cells) holds.
template <class Keep>
cv::Mat1b parts_where(const cv::Mat& whole, const cv::Mat1b& marks, const Keep& keep) {
  cv::Mat1i labels;
  std::vector<int> cells(cv::connectedComponents(whole, labels));
  std::vector<int> marked(cells.size());
  for (int i = 0; i < labels.rows * labels.cols; ++i) {
    ++cells[labels(i)];
    marked[labels(i)] += marks(i) != 0 ? 1 : 0;
  }
  cv::Mat1b kept(labels.size());
  for (int i = 0; i < labels.rows * labels.cols; ++i) {
    kept(i) = labels(i) != 0 && keep(marked[labels(i)], cells[labels(i)]) ? 255 : 0;
  }
  return kept;
}

cv::Mat1b find_people(const cv::Mat1b& alpha) {
  const cv::Mat something = alpha > kFaint;
  const cv::Mat1b bodies = parts_where(something, alpha > kSure, [](int sure, int all) {
    return sure >= std::min(kLeastSureCells, all) && sure >= kLeastSureShare * all;
  });
  return parts_where(something, grow(bodies, kLimbReach), [](int near, int) { return near > 0; });
}

// A true gap, as between an arm and the body, is nearly clear somewhere. A flicker in a solid body is not.
template <class Channel>
void close_holes(const Grid& grid, MutableImageView rgba, ImageView picture) {
  cv::Mat1i labels;
  cv::Mat1i boxes;
  cv::Mat centres;
  const int count = cv::connectedComponentsWithStats(grid.alpha < kOpaque, labels, boxes, centres);
  for (int label = 1; label < count; ++label) {
    const cv::Rect cells(boxes(label, cv::CC_STAT_LEFT) - 1, boxes(label, cv::CC_STAT_TOP) - 1,
                         boxes(label, cv::CC_STAT_WIDTH) + 2, boxes(label, cv::CC_STAT_HEIGHT) + 2);
    if ((cells & grid.all()) != cells) continue;
    const cv::Mat1b hole = grow(labels(cells) == label, 1);
    Channel clearest = kFull<Channel>;
    grid.for_each_pixel(hole, cells,
                        [&](int x, int y) { clearest = std::min(clearest, rgba.row<Channel>(y)[4 * x + 3]); });
    if (rescale<uint8_t>(clearest) < kEven) continue;
    grid.for_each_pixel(hole, cells, [&](int x, int y) {
      Channel* pixel = rgba.row<Channel>(y) + 4 * x;
      std::copy_n(picture.row<Channel>(y) + 3 * x, 3, pixel);
      pixel[3] = kFull<Channel>;
    });
  }
}

}  // namespace

Boxes settle_subject(MutableImageView rgba, ImageView picture, cv::Rect window) {
  rgba = rgba.crop(to_rect(window));
  picture = picture.crop(to_rect(window));
  const Grid grid(rgba);
  const cv::Mat1b people = find_people(grid.alpha);
  // Alpha too faint to sample may lie beside what was sampled.
  const cv::Mat1b ghosts = grow(grid.alpha > 0, kWispReach) & ~grow(people, kWispReach);
  with_layout(rgba.format, [&]<class Channel, int>() {
    grid.for_each_pixel(ghosts, grid.all(), [&](int x, int y) { rgba.row<Channel>(y)[4 * x + 3] = 0; });
    close_holes<Channel>(grid, rgba, picture);
  });
  Boxes boxes = boxes_around(people);
  for (cv::Rect& box : boxes) box = grid.pixels_of(box) + window.tl();
  return boxes;
}

}  // namespace stagekey
