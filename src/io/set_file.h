#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "frame/set.h"

namespace stagekey {

bool is_set_name(const std::filesystem::path& path);

// A .gltf or .glb file with its textures. `animation` names the one to play. When it is empty, each plays that moves
// nothing that an earlier one does, and "none" plays none.
Set read_set(const std::filesystem::path& path, const std::string& animation = {});

// The buffers and textures that a scene names. Nothing for what is not a readable scene.
std::vector<std::filesystem::path> files_of_set(const std::filesystem::path& path);

}  // namespace stagekey
