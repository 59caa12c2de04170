#include "render/lens_warp.h"

#include <opencv2/imgproc.hpp>

namespace stagekey {
namespace {

constexpr int kCell = 8;  // Pixels between exact rays.
// A lens wider than this is drawn at less than its full sharpness.
constexpr double kMostOverscan = 1.5;
// A zoom then seldom changes the size of the buffers.
constexpr int kSizeStep = 32;

}  // namespace

LensWarp::LensWarp(const Lens& lens) : lens_(lens), pinhole_(lens) {
  const auto [width, height] = lens.size;
  cv::Mat2f coarse(divide_up(height, kCell) + 2, divide_up(width, kCell) + 2);
  glm::dvec2 low(1e9);
  glm::dvec2 high(-1e9);
  for (int y = 0; y < coarse.rows; ++y) {
    for (int x = 0; x < coarse.cols; ++x) {
      const glm::dvec2 ray = ray_through(lens, (glm::dvec2(x, y) - 0.5) * double{kCell} - 0.5);
      coarse(y, x) = cv::Vec2d(ray.x, ray.y);
      low = glm::min(low, ray);
      high = glm::max(high, ray);
    }
  }
  cv::resize(coarse, rays_, {}, kCell, kCell);
  rays_ = rays_(cv::Rect(kCell, kCell, width, height));
  if (lens.distortion == decltype(lens.distortion){}) return;

  const glm::dvec2 focal =
      glm::min(glm::dvec2(lens.fx, lens.fy), kMostOverscan * glm::dvec2(width, height) / (high - low));
  const glm::ivec2 drawn = (glm::ivec2((high - low) * focal) / kSizeStep + 1) * kSizeStep;
  const glm::dvec2 centre = glm::dvec2(drawn - 1) / 2.0 - (low + high) / 2.0 * focal;
  pinhole_ = {{drawn.x, drawn.y}, focal.x, focal.y, centre.x, centre.y};
  cv::transform(rays_, places_, cv::Matx23d(focal.x, 0, centre.x, 0, focal.y, centre.y));
}

SetLayers LensWarp::bend(const SetLayers& drawn) const {
  if (places_.empty()) return drawn;
  const auto remap = [&](const cv::Mat& layer, int filter) {
    cv::Mat bent;
    if (!layer.empty()) cv::remap(layer, bent, places_, {}, filter, cv::BORDER_REPLICATE);
    return bent;
  };
  return {remap(drawn.colour, cv::INTER_LINEAR), remap(drawn.depth, cv::INTER_NEAREST),
          remap(drawn.glass_colour, cv::INTER_LINEAR), remap(drawn.glass_depth, cv::INTER_NEAREST)};
}

}  // namespace stagekey
