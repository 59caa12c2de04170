#pragma once

#include <filesystem>
#include <optional>

#include "frame/source.h"
#include "io/tracking/tracking_file.h"
#include "track/pose_buffer.h"

namespace stagekey {

// A tracking file, lined up with a clip.
class ClipTracking {
 public:
  ClipTracking(const std::filesystem::path& file, const SourceInfo& clip, double smoothing);

  // The file that the user named, or else the input's own.
  static std::optional<std::filesystem::path> choose(const std::string& named, const std::filesystem::path& input);

  // `seconds` counts from the clip's first frame.
  double time_of(int64_t index, double seconds) const { return is_by_frame_ ? index * frame_seconds_ : seconds; }
  TrackedSample at(double time) const { return *buffer_.at(time); }
  bool covers(double time) const { return time >= first_ && time <= last_; }

  // Throws if frames from `first` to `last` run well past either end.
  void check_covers(int64_t first, int64_t last, double delay) const;

  const std::filesystem::path& file() const { return file_; }
  bool knows_floor() const { return knows_floor_; }

 private:
  std::filesystem::path file_;
  double frame_seconds_;
  PoseBuffer buffer_;
  bool is_by_frame_ = false;
  bool knows_floor_ = true;
  double first_ = 0;
  double last_ = 0;
};

}  // namespace stagekey
