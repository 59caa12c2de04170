#pragma once

#include <deque>
#include <limits>
#include <mutex>
#include <optional>

#include "frame/tracking.h"
#include "track/jitter_filter.h"

namespace stagekey {

struct TrackedSample {
  TrackingSample sample;
  bool is_lost = false;  // The tracker said nothing about this time, and the sample is the last that it gave.
};

// A tracker's samples, to be read at any time between them. One thread may add while others read.
class PoseBuffer {
 public:
  // `smoothing` is the jitter filter's strength. Samples are forgotten after `memory_seconds`.
  explicit PoseBuffer(double smoothing, double memory_seconds = std::numeric_limits<double>::infinity())
      : smoothing_(smoothing), memory_seconds_(memory_seconds) {}

  // One that is no later than the last is ignored.
  void add(TrackingSample sample);

  // Nothing until there is a sample.
  std::optional<TrackedSample> at(double seconds) const;

 private:
  double longest_gap(size_t index) const;

  double smoothing_;
  double memory_seconds_;
  mutable std::mutex mutex_;
  JitterFilter filter_;
  std::deque<TrackingSample> samples_;
};

}  // namespace stagekey
