#include "matte/depth/minimum_method.h"

#include <algorithm>
#include <numeric>

#include "frame/opencv_view.h"

namespace stagekey {
namespace {

void smooth(std::vector<double>& histogram) {
  double left = histogram.front();
  for (size_t i = 0; i < histogram.size(); ++i) {
    const double middle = histogram[i];
    histogram[i] = (left + middle + histogram[std::min(i + 1, histogram.size() - 1)]) / 3;
    left = middle;
  }
}

std::vector<int> find_peaks(const std::vector<double>& histogram) {
  std::vector<int> peaks;
  bool rising = true;
  for (size_t i = 0; i + 1 < histogram.size(); ++i) {
    if (rising && histogram[i + 1] < histogram[i]) peaks.push_back(static_cast<int>(i));
    if (histogram[i + 1] != histogram[i]) rising = histogram[i + 1] > histogram[i];
  }
  return peaks;
}

}  // namespace

std::optional<Valley> find_valley(std::vector<double> histogram) {
  constexpr int kMostPasses = 10000;
  for (int pass = 0; pass < kMostPasses; ++pass) {
    smooth(histogram);
    const std::vector<int> peaks = find_peaks(histogram);
    if (peaks.size() < 2) break;
    if (peaks.size() > 2) continue;
    const auto lowest = std::min_element(histogram.begin() + peaks[0], histogram.begin() + peaks[1] + 1);
    return Valley{peaks[0], static_cast<int>(lowest - histogram.begin()), peaks[1]};
  }
  return std::nullopt;
}

std::optional<float> minimum_threshold(const DepthMap& depth) {
  constexpr int kBins = 256;
  // The last bin cannot be a peak, and a far wall would otherwise slide into it.
  constexpr int kEmptyBins = 64;
  // Noise alone gives a bare wall two peaks, but they are close together or one is tiny.
  constexpr double kLeastGapMetres = 0.3;
  constexpr double kLeastShare = 0.005;

  const cv::Mat1w counts = as_mat(depth.counts);
  double nearest = 0;
  double farthest = 0;
  cv::minMaxLoc(counts, &nearest, &farthest, nullptr, nullptr, counts > 0);
  if (nearest == farthest) return std::nullopt;
  const double bin = (farthest - nearest) / kBins;
  std::vector<double> histogram(kBins + kEmptyBins);
  for (const uint16_t count : counts) {
    if (count != 0) ++histogram[std::min(kBins - 1, static_cast<int>((count - nearest) / bin))];
  }

  const std::optional<Valley> valley = find_valley(histogram);
  if (!valley) return std::nullopt;
  const double front = std::reduce(histogram.begin(), histogram.begin() + valley->floor + 1);
  const double all = std::reduce(histogram.begin(), histogram.end());
  const double gap = (valley->second_peak - valley->first_peak) * bin * depth.metres_per_count;
  if (gap < kLeastGapMetres || std::min(front, all - front) < kLeastShare * all) return std::nullopt;
  return static_cast<float>((nearest + (valley->floor + 0.5) * bin) * depth.metres_per_count);
}

}  // namespace stagekey
