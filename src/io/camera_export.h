#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "frame/camera.h"

namespace stagekey {

struct CameraKey {
  int64_t frame = 0;   // From the first that is written.
  double seconds = 0;  // Likewise.
  Camera camera;
};

// "glTF", "USD" or "Nuke channels", by the extension. Throws if it is none of ours.
const char* camera_format(const std::filesystem::path& path);

// The file's bytes, for a move of at least one key. It warns of anything about the lens that the format cannot hold.
std::string encode_camera_move(const std::filesystem::path& path, std::span<const CameraKey> keys, double frame_rate);

}  // namespace stagekey
