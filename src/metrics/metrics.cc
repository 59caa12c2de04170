#include "metrics/metrics.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <span>
#include <vector>

#include "base/error.h"
#include "frame/opencv_view.h"

namespace stagekey {
namespace {

constexpr double kWhite = 255;
constexpr int kEdgeRadius = 4;
constexpr int kLevels = 10;

struct Mats {
  cv::Mat1b predicted;
  cv::Mat1b truth;
};

void check_sizes(Size predicted, Size truth) {
  if (predicted != truth) {
    fail("the prediction is {}x{}, but the truth is {}x{}", predicted.width, predicted.height, truth.width,
         truth.height);
  }
}

Mats checked(const MattePair& mattes) {
  check_sizes(mattes.predicted.size, mattes.truth.size);
  if (mattes.predicted.format != PixelFormat::grey8 || mattes.truth.format != PixelFormat::grey8) {
    fail("mattes are scored as 8-bit grey");
  }
  keep_opencv_on_calling_thread();
  return {as_mat(mattes.predicted), as_mat(mattes.truth)};
}

// Without the empty surround, which adds nothing to a sum.
Mats trimmed(const Mats& mattes, int margin) {
  const cv::Rect used = cv::boundingRect(mattes.predicted | mattes.truth);
  const cv::Rect area =
      (used - cv::Point(margin, margin) + cv::Size(2 * margin, 2 * margin)) & cv::Rect({}, mattes.truth.size());
  return {mattes.predicted(area), mattes.truth(area)};
}

cv::Mat1f edge_strength(const cv::Mat1b& matte) {
  constexpr double kSigma = 1.4;
  cv::Mat1f blur(2 * kEdgeRadius + 1, 1);
  cv::Mat1f slope(2 * kEdgeRadius + 1, 1);
  for (int i = -kEdgeRadius; i <= kEdgeRadius; ++i) {
    blur(i + kEdgeRadius) = static_cast<float>(std::exp(-i * i / (2 * kSigma * kSigma)));
    slope(i + kEdgeRadius) = static_cast<float>(-i) * blur(i + kEdgeRadius);
  }
  cv::normalize(blur, blur);
  cv::normalize(slope, slope);
  cv::Mat1f stretched;
  cv::Mat1f across;
  cv::Mat1f down;
  cv::normalize(matte, stretched, 1, 0, cv::NORM_MINMAX, CV_32F);
  cv::sepFilter2D(stretched, across, CV_32F, slope, blur, {-1, -1}, 0, cv::BORDER_REPLICATE);
  cv::sepFilter2D(stretched, down, CV_32F, blur, slope, {-1, -1}, 0, cv::BORDER_REPLICATE);
  cv::magnitude(across, down, stretched);
  return stretched;
}

// For each pixel, through how many thresholds in a row it stays in the largest region that both mattes reach.
cv::Mat1b connected_levels(const Mats& mattes) {
  const cv::Mat1b lower = cv::min(cv::Mat(mattes.predicted), cv::Mat(mattes.truth));
  cv::Mat1b levels = cv::Mat1b::zeros(lower.size());
  cv::Mat1i regions;
  for (int level = 1; level <= kLevels; ++level) {
    const int count = cv::connectedComponents(lower >= divide_up(255 * level, kLevels), regions, 4, CV_32S);
    if (count == 1) break;
    std::vector<int> areas(count);
    for (const int region : std::span(regions[0], regions.total())) ++areas[region];
    const auto largest = std::max_element(areas.begin() + 1, areas.end()) - areas.begin();
    levels.setTo(level, (regions == static_cast<int>(largest)) & (levels == level - 1));
  }
  return levels;
}

double connectedness(uint8_t alpha, uint8_t level) {
  const double above = alpha / kWhite - static_cast<double>(level) / kLevels;
  return above >= 0.15 ? 1 - above : 1;
}

}  // namespace

double mad(const MattePair& mattes) {
  const auto [predicted, truth] = checked(mattes);
  return 1000 * cv::norm(predicted, truth, cv::NORM_L1) / kWhite / static_cast<double>(truth.total());
}

double mse(const MattePair& mattes) {
  const auto [predicted, truth] = checked(mattes);
  return 1000 * cv::norm(predicted, truth, cv::NORM_L2SQR) / (kWhite * kWhite) / static_cast<double>(truth.total());
}

double gradient_error(const MattePair& mattes) {
  const auto [predicted, truth] = trimmed(checked(mattes), kEdgeRadius + 1);
  return cv::norm(edge_strength(predicted), edge_strength(truth), cv::NORM_L2SQR) / 1000;
}

double connectivity_error(const MattePair& mattes) {
  const Mats used = trimmed(checked(mattes), 1);
  const cv::Mat1b levels = connected_levels(used);
  double sum = 0;
  for (int y = 0; y < levels.rows; ++y) {
    for (int x = 0; x < levels.cols; ++x) {
      if (used.predicted(y, x) == used.truth(y, x)) continue;
      sum +=
          std::abs(connectedness(used.predicted(y, x), levels(y, x)) - connectedness(used.truth(y, x), levels(y, x)));
    }
  }
  return sum / 1000;
}

double dtssd(const MattePair& before, const MattePair& now) {
  if (before.truth.size != now.truth.size) fail("dtSSD needs two frames of one size");
  const auto error = [](const Mats& mattes) {
    cv::Mat1s difference;
    cv::subtract(mattes.predicted, mattes.truth, difference, cv::noArray(), CV_16S);
    return difference;
  };
  const double squares = cv::norm(error(checked(now)), error(checked(before)), cv::NORM_L2SQR);
  return 100 * std::sqrt(squares / static_cast<double>(now.truth.size.area())) / kWhite;
}

ForegroundError foreground_error(ImageView predicted, ImageView truth, ImageView true_matte) {
  check_sizes(predicted.size, truth.size);
  check_sizes(predicted.size, true_matte.size);
  const cv::Mat mask = as_mat(true_matte);
  const int pixels = cv::countNonZero(mask);
  if (pixels == 0) return {};
  const auto mean = [&](cv::NormTypes norm) {
    return cv::norm(as_mat(predicted), as_mat(truth), norm, mask) / (3.0 * pixels);
  };
  return {1000 * mean(cv::NORM_L1) / kWhite, 1000 * mean(cv::NORM_L2SQR) / (kWhite * kWhite)};
}

}  // namespace stagekey
