#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "io/tracking/live_tracker.h"

namespace stagekey {

struct TrackerStatus {
  double seconds = 0;  // Since listening began.
  PacketCounts counts;
  std::optional<TrackingSample> last;
  bool is_lost = false;
};

// Listens until `keep_going` says no. It is asked after each sample, and several times a second without one.
// Unless `output` is empty, each sample is written to it at once as OpenTrackIO, timed from the first.
TrackerStatus record_tracker(LiveTracker& tracker, const std::filesystem::path& output, bool overwrite,
                             const std::function<bool(const TrackerStatus&)>& keep_going);

}  // namespace stagekey
