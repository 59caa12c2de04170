#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/studio_file.h"
#include "io/tracking/live_tracker.h"
#include "render/compositor.h"
#include "track/rig.h"

namespace stagekey {

// Which of Rig's corrections to take from the first pose.
struct Zeroing {
  bool origin = false;
  bool rotation = false;
  bool level = false;
};

constexpr double kUsualCameraHeight = 1.5;

// All that a studio file holds.
struct Studio {
  std::filesystem::path set;  // A scene, a picture or a video. Empty for the built-in set.
  std::string animation;
  std::optional<bool> is_panorama;  // By default, whether the backdrop is twice as wide as it is high.
  SetQuality quality = SetQuality::automatic;
  SetLook look;
  std::optional<StageBox> stage_box;

  std::string tracking;  // A file or a tracker's address.
  FreedAxes freed_axes = kStandardFreedAxes;
  Rig rig;
  Zeroing zero;
  std::optional<double> camera_height;  // Above the set's floor, where the tracking does not say.
};

// Each setting writes to `studio`.
std::vector<Setting> studio_settings(Studio& studio);

// Writes the rig's delay and offset, or its lens and zoom table, to a studio file.
void save_mount(const std::filesystem::path& path, const Rig& rig);
void save_lens(const std::filesystem::path& path, const Rig& rig);

}  // namespace stagekey
