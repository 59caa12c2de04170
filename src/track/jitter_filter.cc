#include "track/jitter_filter.h"

#include <algorithm>
#include <vector>

namespace stagekey {
namespace {

constexpr size_t kNoiseSamples = 90;
constexpr double kAverageSeconds = 0.5;
// The median second difference is 3.8 standard deviations of the noise, so the play is about six.
constexpr double kPlayPerRoughness = 1.6;
constexpr double kMostMetres = 0.004;
constexpr double kMostRadians = glm::radians(0.2);

glm::dvec3 turn_between(const Pose& from, const Pose& to) {
  return to_rotation_vector(to.rotation * glm::conjugate(from.rotation));
}

}  // namespace

double JitterFilter::Play::allow(double roughness, double travel, double strength, double most) {
  roughness_.push_back(roughness);
  if (roughness_.size() > kNoiseSamples) roughness_.pop_front();
  std::vector<double> sorted(roughness_.begin(), roughness_.end());
  const auto middle = sorted.begin() + (std::ssize(sorted) - 1) / 2;
  std::ranges::nth_element(sorted, middle);
  const double play = strength * std::min(kPlayPerRoughness * *middle, most);
  // It closes as the camera gets under way, so there is neither a jump nor a lag.
  return std::clamp(2 * play - travel, 0.0, play);
}

Pose JitterFilter::filter(const TrackingSample& sample, double strength) {
  const Pose& pose = sample.pose;
  if (!last_) {
    last_ = sample;
    before_last_ = average_ = held_ = pose;
  }
  const Pose& last = last_->pose;
  average_ = interpolate(average_, pose, 1 - std::exp((last_->seconds - sample.seconds) / kAverageSeconds));
  const double shift = shift_.allow(glm::length(pose.position - 2.0 * last.position + before_last_.position),
                                    glm::distance(pose.position, average_.position), strength, kMostMetres);
  const double turn = turn_.allow(glm::distance(turn_between(last, pose), turn_between(before_last_, last)),
                                  glm::length(turn_between(average_, pose)), strength, kMostRadians);
  if (const double off = glm::distance(held_.position, pose.position); off > shift) {
    held_.position = glm::mix(pose.position, held_.position, shift / off);
  }
  if (const double off = glm::length(turn_between(held_, pose)); off > turn && held_.rotation != pose.rotation) {
    held_.rotation = glm::normalize(glm::slerp(pose.rotation, held_.rotation, turn / off));
  }
  before_last_ = last;
  last_ = sample;
  return held_;
}

}  // namespace stagekey
