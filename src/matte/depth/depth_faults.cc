#include "matte/depth/depth_faults.h"

#include <opencv2/imgproc.hpp>

#include "base/error.h"
#include "base/log.h"
#include "frame/opencv_view.h"

namespace stagekey {
namespace {

constexpr float kLevelMetres = 0.15F;
constexpr float kStepMetres = 0.3F;

std::string_view describe(DepthFault fault) {
  switch (fault) {
    case DepthFault::none:
      return "has good depth";
    case DepthFault::missing:
      return "has no depth";
    case DepthFault::blank:
      return "has depth that is all zero, or nearly, and zero means unknown";
    case DepthFault::frozen:
      return "has stale depth, which repeats while the picture moves";
    case DepthFault::mismatched:
      return "has depth that does not line up with the picture, so it may be late, unaligned or from another shot";
    case DepthFault::one_layer:
      return "has nothing that stands clear of the background in its depth";
  }
  return {};
}

}  // namespace

void FaultReporter::report(int64_t frame, DepthFault fault, std::string_view outcome) {
  constexpr int kQuietFrames = 300;
  const auto [last, is_first] = last_frames_.try_emplace(fault, frame);
  if (is_first || frame - last->second > kQuietFrames) warn(text("frame {} {}; {}", frame, describe(fault), outcome));
  last->second = frame;
}

bool is_blank(const Scene& scene) {
  return 100 * static_cast<size_t>(cv::countNonZero(scene.grid.matrix(scene.solid))) < scene.grid.size().area();
}

bool FreezeDetector::is_frozen(const Scene& scene) {
  if (scene.metres != metres_) {
    metres_ = scene.metres;
    alpha_ = scene.alpha;
    return false;
  }
  const cv::Mat1b now = scene.grid.matrix(scene.alpha);
  return 20 * cv::norm(now, scene.grid.matrix(alpha_), cv::NORM_L1) > cv::norm(now, cv::NORM_L1);
}

float outline_mismatch(const Scene& scene, const People& people, const std::function<bool(Cell)>& explained) {
  float ghost = 0;
  float bare = 0;
  for (const Cell cell : people.around_body) {
    if (scene.solid[cell] == 0 || explained(cell)) continue;
    const float behind = scene.metres[cell] - people.body_metres[cell];
    if (!scene.seen(cell) && std::abs(behind) < kLevelMetres) ++ghost;
    if (scene.sure(cell) && behind > kStepMetres) ++bare;
  }
  const auto [fewer, more] = std::minmax(ghost, bare);
  return 3 * fewer > more ? fewer / static_cast<float>(people.around_body.size()) : 0;
}

bool shows_another_view(const Scene& scene, ImageView colour) {
  const Grid& grid = scene.grid;
  constexpr int kAside = 3 * kFringe;
  cv::Mat small;
  cv::resize(as_mat(colour), small, grid.matrix(scene.alpha).size(), 0, 0, cv::INTER_LINEAR);
  small.convertTo(small, CV_32F);
  const auto change_around = [&](int x, int y) {
    return cv::norm(small.at<cv::Vec3f>(y, x - kFringe), small.at<cv::Vec3f>(y, x + kFringe), cv::NORM_L1);
  };
  int steps = 0;
  int shown = 0;
  for (int y = 0; y < grid.size().height; ++y) {
    for (int x = kAside + kFringe; x < grid.size().width - kAside - kFringe; ++x) {
      const Cell cell = grid.cell(x, y);
      const auto [nearer, farther] = std::minmax(scene.metres[cell - 1], scene.metres[cell + 1]);
      if (nearer == 0 || farther - nearer < kStepMetres + 6 * scene.noise(farther)) continue;
      ++steps;
      shown += 2 * change_around(x, y) > change_around(x - kAside, y) + change_around(x + kAside, y) ? 1 : 0;
    }
  }
  // By chance, the colour changes more at a step than beside it a little under half the time.
  return 2 * steps > grid.size().height && 100 * shown < 55 * steps;
}

}  // namespace stagekey
