#pragma once

#include <filesystem>
#include <memory>

#include "io/read_options.h"

// A recording from Stray Scanner, which saves an iPhone's or iPad's video and LiDAR depth.
namespace stagekey {

bool is_stray_folder(const std::filesystem::path& folder);

// Depth of the lowest confidence is unknown. A frame whose depth picture is absent has no depth.
std::unique_ptr<Source> open_stray_folder(const std::filesystem::path& folder, const ReadOptions& options);

}  // namespace stagekey
