#include "matte/colour/glance.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <utility>
#include <vector>

#include "base/quantile.h"
#include "frame/opencv_view.h"
#include "frame/pixel.h"

namespace stagekey {
namespace {

constexpr double kCells = 64 * 36;
constexpr int kSamplesPerSide = 5;
constexpr float kMaxGain = 8;
// Above the noise of a cell's mean, and below the contrast of most things that move.
constexpr float kVisibleChange = 0.05F;

// How much the flattest cells vary from pixel to pixel. Compression smooths noise between neighbours, so this
// compares pixels two apart. Clipped cells have lost their noise, and do not count.
template <class Channel>
float measure_noise(ImageView picture, cv::Size grid) {
  constexpr int kApart = 2;
  constexpr int kPatch = 6;
  const auto green = [&](int x, int y) { return rescale<float>(picture.row<Channel>(y)[3 * x + 1]); };
  std::vector<float> deviations;
  for (int top = 0; top + kPatch + kApart <= picture.size.height; top += divide_up(picture.size.height, grid.height)) {
    for (int left = 0; left + kPatch + kApart <= picture.size.width;
         left += divide_up(picture.size.width, grid.width)) {
      if (green(left, top) < 0.02F || green(left, top) > 0.98F) continue;
      float sum = 0;
      for (int y = top; y < top + kPatch; ++y) {
        for (int x = left; x < left + kPatch; ++x) {
          sum += std::abs(green(x, y) - green(x + kApart, y) - green(x, y + kApart) + green(x + kApart, y + kApart));
        }
      }
      deviations.push_back(sum / (2 * kPatch * kPatch));
    }
  }
  return deviations.empty() ? 0 : quantile(deviations, 0.1F);
}

cv::Mat1f largest_channel(const cv::Mat& colours) {
  cv::Mat largest;
  cv::reduce(colours.clone().reshape(1, static_cast<int>(colours.total())), largest, 1, cv::REDUCE_MAX);
  return largest.reshape(1, colours.rows);
}

// How far each cell lies outside the range of its neighbourhood in the other picture.
cv::Mat unexplained(const cv::Mat& cells, const cv::Mat& other) {
  cv::Mat lowest;
  cv::Mat highest;
  cv::erode(other, lowest, cv::Mat());
  cv::dilate(other, highest, cv::Mat());
  cv::Mat distance;
  cv::max(cv::Mat(lowest - cells), cv::Mat(cells - highest), distance);
  return distance;
}

}  // namespace

Glance::Glance(ImageView picture) : picture_size_(picture.size.width, picture.size.height) {
  const double cell_side = std::max(1.0, std::sqrt(static_cast<double>(picture.size.area()) / kCells));
  const cv::Size grid(cvCeil(picture_size_.width / cell_side), cvCeil(picture_size_.height / cell_side));
  cv::Mat samples;
  cv::resize(as_mat(picture), samples, grid * kSamplesPerSide, 0, 0, cv::INTER_NEAREST);
  samples.convertTo(samples, CV_32F, 1.0 / (is_deep(picture.format) ? kFull<uint16_t> : kFull<uint8_t>));
  cv::resize(samples, cells_, grid, 0, 0, cv::INTER_AREA);
}

float Glance::noise(ImageView picture) const {
  return is_deep(picture.format) ? measure_noise<uint16_t>(picture, cells_.size())
                                 : measure_noise<uint8_t>(picture, cells_.size());
}

cv::Rect Glance::cells_in(cv::Rect area) const {
  const double across = static_cast<double>(cells_.cols) / picture_size_.width;
  const double down = static_cast<double>(cells_.rows) / picture_size_.height;
  return cv::Rect(cv::Point(cvFloor(area.x * across), cvFloor(area.y * down)),
                  cv::Point(cvCeil(area.br().x * across), cvCeil(area.br().y * down))) &
         cv::Rect({}, cells_.size());
}

float Glance::gain_for(const Boxes& areas) const {
  std::vector<float> levels;
  for (const cv::Rect& area : areas) {
    const cv::Mat1f brightness = largest_channel(cells_(cells_in(area)));
    levels.insert(levels.end(), brightness.begin(), brightness.end());
  }
  return kWantedHighlight / std::clamp(quantile(levels, 0.99F), kWantedHighlight / kMaxGain, kWantedHighlight);
}

float Glance::novelty(const Glance& earlier) const {
  const float gain = earlier.gain_for({{{}, picture_size_}});
  cv::Mat change;
  cv::max(unexplained(cells_, earlier.cells_), unexplained(earlier.cells_, cells_), change);
  return static_cast<float>(cv::countNonZero(largest_channel(change) > kVisibleChange / gain)) /
         static_cast<float>(cells_.total());
}

Boxes Glance::changes_outside(const Boxes& areas, const Glance& earlier) const {
  const float gain = gain_for(areas);
  cv::Mat difference;
  cv::absdiff(cells_, earlier.cells_, difference);
  cv::Mat1b changed = largest_channel(difference) > kVisibleChange / gain;
  for (const cv::Rect& area : areas) changed(cells_in(area)) = 0;
  Boxes boxes = boxes_around(changed);
  const auto to_pixels = [&](cv::Point cell) {
    return cv::Point(cell.x * picture_size_.width / cells_.cols, cell.y * picture_size_.height / cells_.rows);
  };
  for (cv::Rect& box : boxes) box = cv::Rect(to_pixels(box.tl()), to_pixels(box.br()));
  return boxes;
}

bool CutDetector::is_cut(float novelty) {
  constexpr float kLeastNovelty = 0.04F;
  constexpr float kJump = 2.5F;
  constexpr float kMemory = 0.85F;  // Long enough to bridge the repeated frames of a converted frame rate.
  // Two in a row are a flash or a whip pan.
  just_cut_ = !just_cut_ && novelty > kLeastNovelty + kJump * usual_novelty_;
  usual_novelty_ = just_cut_ ? kAssumedNovelty : std::max(novelty, usual_novelty_ * kMemory);
  return just_cut_;
}

}  // namespace stagekey
