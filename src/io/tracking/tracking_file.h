#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "frame/tracking.h"

namespace stagekey {

struct RecordedTracking {
  // In order. Their times are seconds from the clip's first frame or, if they are by frame, frame numbers.
  std::vector<TrackingSample> samples;
  bool is_by_frame = false;
  bool knows_floor = true;  // A phone's world starts wherever it was switched on.
};

// The poses that a TUM RGB-D or Stray Scanner folder has of its own.
std::optional<std::filesystem::path> tracking_in(const std::filesystem::path& input);

// OpenTrackIO in .jsonl, TUM's groundtruth.txt, Stray Scanner's odometry.csv, or a folder with one of those two.
// The clip starts at the sample that has its `timecode`, or else at the first.
RecordedTracking read_tracking(const std::filesystem::path& path, const std::string& timecode = {});

}  // namespace stagekey
