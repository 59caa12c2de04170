#include "io/tracking/sensor_lens.h"

#include <cmath>
#include <opencv2/core.hpp>

namespace stagekey {
namespace {

constexpr int kWidth = 14400;  // Of the lens's nominal picture.
// Of the picture's width: two pixels in HD.
constexpr double kWorstFit = 0.001;

glm::dvec2 apply_model(const SensorLens& optics, const glm::dvec2& place) {
  const glm::dvec2 p = place - optics.distortion_offset;
  const auto& k = optics.radial;
  const auto [p1, p2] = optics.tangential;
  const double r2 = glm::dot(p, p);
  const double radial = (1 + r2 * (k[0] + r2 * (k[2] + r2 * k[4]))) / (1 + r2 * (k[1] + r2 * (k[3] + r2 * k[5])));
  return optics.distortion_offset + p * radial +
         glm::dvec2(2 * p1 * p.x * p.y + p2 * (r2 + 2 * p.x * p.x), 2 * p2 * p.x * p.y + p1 * (r2 + 2 * p.y * p.y));
}

// The unknowns are scale, shift and scale times each coefficient, in which our model is linear.
std::optional<Lens> fit_distortion(const SensorLens& optics, Lens lens) {
  constexpr int kSide = 9;
  cv::Mat1d terms;
  cv::Mat1d targets;
  for (int i = 0; i < kSide * kSide; ++i) {
    const glm::ivec2 cell(i % kSide, i / kSide);
    glm::dvec2 real = (glm::dvec2(cell) / (kSide - 1.0) - 0.5) * optics.sensor - optics.projection_offset;
    glm::dvec2 ideal = optics.distorts ? real : apply_model(optics, real);
    if (optics.distorts) {
      for (int step = 0; step < 8; ++step) ideal += real - apply_model(optics, ideal);
      real = apply_model(optics, ideal);
    }
    const double x = ideal.x / optics.focal;
    const double y = ideal.y / optics.focal;
    const double r2 = x * x + y * y;
    const std::array rows{x, 1.0, 0.0, x * r2, x * r2 * r2, 2 * x * y,      r2 + 2 * x * x, x * r2 * r2 * r2,
                          y, 0.0, 1.0, y * r2, y * r2 * r2, r2 + 2 * y * y, 2 * x * y,      y * r2 * r2 * r2};
    terms.push_back(cv::Mat(rows).reshape(1, 2));
    targets.push_back(real.x / optics.focal);
    targets.push_back(real.y / optics.focal);
  }
  cv::Mat1d found;
  if (!cv::checkRange(terms, true, nullptr, -1e6, 1e6) || !cv::solve(terms, targets, found, cv::DECOMP_SVD))
    return std::nullopt;
  const double miss = cv::norm(terms * found - targets, cv::NORM_INF) * optics.focal / optics.sensor.x;
  const double scale = found(0);
  if (!(miss < kWorstFit && std::abs(scale - 1) < 0.1)) return std::nullopt;
  lens.cx += lens.fx * found(1);
  lens.cy += lens.fy * found(2);
  lens.fx *= scale;
  lens.fy *= scale;
  for (int i = 0; i < 5; ++i) lens.distortion[i] = found(3 + i) / scale;
  return lens;
}

}  // namespace

std::pair<std::optional<Lens>, std::string> to_lens(const SensorLens& optics) {
  const glm::dvec2& sensor = optics.sensor;
  const double shape = sensor.y / (sensor.x * optics.squeeze);
  if (!(sensor.x > 0 && shape > 0.05 && shape < 20)) {
    return {std::nullopt, "its focal length is not used until static.camera gives the sensor's size"};
  }
  const double focal = optics.focal / sensor.x;
  if (!(focal > 0.01 && focal < 1000) || glm::length(optics.projection_offset) > sensor.x) {
    return {std::nullopt, "its focal length or projection offset is impossible, and is not used"};
  }
  const Size size{kWidth, static_cast<int>(std::lround(kWidth * shape))};
  const glm::dvec2 pixels(size.width, size.height);
  const glm::dvec2 centre = (0.5 + optics.projection_offset / sensor) * pixels - 0.5;
  const Lens pinhole{size, focal * kWidth, optics.focal * pixels.y / sensor.y, centre.x, centre.y};
  if (optics.radial == decltype(optics.radial){} && optics.tangential == decltype(optics.tangential){})
    return {pinhole, ""};
  if (const std::optional<Lens> lens = fit_distortion(optics, pinhole)) return {lens, ""};
  return {pinhole, "its distortion is too strong for a five-coefficient lens model, and is not used"};
}

SensorLens to_sensor_lens(const Lens& lens) {
  const double focal = 36 * lens.fx / lens.size.width;
  const glm::dvec2 pixels(lens.size.width, lens.size.height);
  const glm::dvec2 sensor = pixels * focal / glm::dvec2(lens.fx, lens.fy);
  const auto [k1, k2, p1, p2, k3] = lens.distortion;
  return {.sensor = sensor,
          .squeeze = lens.fx / lens.fy,
          .focal = focal,
          .projection_offset = ((glm::dvec2(lens.cx, lens.cy) + 0.5) / pixels - 0.5) * sensor,
          .distorts = true,
          .radial = {k1 / std::pow(focal, 2), 0, k2 / std::pow(focal, 4), 0, k3 / std::pow(focal, 6), 0},
          .tangential = {p1 / focal, p2 / focal}};
}

}  // namespace stagekey
