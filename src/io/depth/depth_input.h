#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "io/read_options.h"

namespace stagekey {

struct DepthOptions {
  std::filesystem::path pictures;    // 16-bit depth to go with ordinary footage, one picture for each frame.
  std::filesystem::path intrinsics;  // The colour camera's lens.
  std::filesystem::path camera;      // The depth camera's lens and pose, if the depth is not aligned to the colour.
  std::optional<float> metres_per_count;  // By default the recording's own, or else a millimetre.
};

// Whether `input` brings depth of its own: a RealSense camera or .bag, or a TUM RGB-D or Stray Scanner folder.
bool is_depth_recording(const std::filesystem::path& input);

// Any input, with its depth registered to its colour and with its lens, as far as it has them.
std::unique_ptr<Source> open_with_depth(const std::filesystem::path& input, const DepthOptions& depth,
                                        const ReadOptions& options);

// The files and folders that open_with_depth reads, besides `input` itself.
std::vector<std::filesystem::path> depth_files(const std::filesystem::path& input, const DepthOptions& depth);

}  // namespace stagekey
