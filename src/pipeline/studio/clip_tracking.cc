#include "pipeline/studio/clip_tracking.h"

#include <algorithm>

#include "base/error.h"
#include "io/tracking/live_tracker.h"

namespace stagekey {

ClipTracking::ClipTracking(const std::filesystem::path& file, const SourceInfo& clip, double smoothing)
    : file_(file), frame_seconds_(1 / clip.frame_rate.value()), buffer_(smoothing) {
  RecordedTracking recorded = read_tracking(file, clip.timecode);
  is_by_frame_ = recorded.is_by_frame;
  knows_floor_ = recorded.knows_floor;
  for (TrackingSample& sample : recorded.samples) {
    if (is_by_frame_) sample.seconds *= frame_seconds_;
    buffer_.add(sample);
  }
  first_ = recorded.samples.front().seconds;
  last_ = recorded.samples.back().seconds;
}

std::optional<std::filesystem::path> ClipTracking::choose(const std::string& named,
                                                          const std::filesystem::path& input) {
  if (is_tracker_address(named)) {
    fail<UsageError>(
        "a clip cannot follow the live tracker {}; record it with `stagekey track`, and give --tracking FILE", named);
  }
  return named.empty() ? tracking_in(input) : named;
}

void ClipTracking::check_covers(int64_t first, int64_t last, double delay) const {
  // A recording that starts and stops with the clip falls short by its delay, and a clip's length may be an estimate.
  const double slack = std::min(std::abs(delay), 1.0) + std::max(1.5, 0.02 * (last - first)) * frame_seconds_;
  const double from = first * frame_seconds_;
  const double to = last * frame_seconds_;
  if (from + delay >= first_ - slack && to + delay <= last_ + slack) return;
  fail(
      "the tracking {} does not cover the clip: it has frames {:.0f} to {:.0f}, but {} to {} are wanted; check "
      "--delay, or choose with --frames",
      file_.string(), (first_ - delay) / frame_seconds_ + 0.0, (last_ - delay) / frame_seconds_, first, last);
}

}  // namespace stagekey
