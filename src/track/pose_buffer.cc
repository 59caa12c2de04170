#include "track/pose_buffer.h"

#include <algorithm>

#include "track/lens_table.h"

namespace stagekey {

void PoseBuffer::add(TrackingSample sample) {
  const std::scoped_lock lock(mutex_);
  if (!samples_.empty() && !(sample.seconds > samples_.back().seconds)) return;
  if (smoothing_ > 0) sample.pose = filter_.filter(sample, smoothing_);
  samples_.push_back(sample);
  while (samples_.front().seconds < sample.seconds - memory_seconds_) samples_.pop_front();
}

// A few missed samples are bridged, at whatever rate those around `index` came.
double PoseBuffer::longest_gap(size_t index) const {
  constexpr double kAlwaysBridged = 0.25;
  constexpr size_t kAround = 8;
  const size_t first = index - std::min(index, kAround);
  const size_t last = std::min(index + kAround, samples_.size() - 1);
  std::vector<double> gaps;
  for (size_t i = first; i < last; ++i) gaps.push_back(samples_[i + 1].seconds - samples_[i].seconds);
  std::ranges::sort(gaps);
  return gaps.empty() ? kAlwaysBridged : std::max(kAlwaysBridged, 2.5 * gaps[(gaps.size() - 1) / 2]);
}

std::optional<TrackedSample> PoseBuffer::at(double seconds) const {
  const std::scoped_lock lock(mutex_);
  if (samples_.empty()) return std::nullopt;
  // Clocks are rounded, so a frame may fall a hair before its own sample.
  constexpr double kRounding = 1e-6;
  const auto after = std::ranges::upper_bound(samples_, seconds + kRounding, {}, &TrackingSample::seconds);
  const auto before = after == samples_.begin() ? after : after - 1;
  const double waited = std::abs(seconds - before->seconds);
  const double gap = longest_gap(before - samples_.begin());
  TrackedSample result{*before};
  result.sample.seconds = seconds;
  if (waited <= kRounding) return result;
  if (after == samples_.begin() || after == samples_.end()) return TrackedSample{result.sample, waited > gap};
  if (after->seconds - before->seconds > gap) return TrackedSample{result.sample, true};

  const double share = waited / (after->seconds - before->seconds);
  result.sample.pose = interpolate(before->pose, after->pose, share);
  if (before->zoom && after->zoom) result.sample.zoom = std::lerp(*before->zoom, *after->zoom, share);
  if (before->lens && after->lens) result.sample.lens = interpolate(*before->lens, *after->lens, share);
  return result;
}

}  // namespace stagekey
