#pragma once

#include <filesystem>
#include <memory>

#include "io/depth/depth_input.h"
#include "io/read_options.h"

namespace stagekey {

struct InputOptions {
  ReadOptions read;
  DepthOptions depth;
};

// Whatever the user named as an input, as frames that are ready for the network. Every command opens inputs here.
std::unique_ptr<Source> open_input(const std::filesystem::path& path, const InputOptions& options);

// Ordinary footage with no depth: anything that open_pictures takes.
std::unique_ptr<Source> open_footage(const std::filesystem::path& path, const ReadOptions& options);

}  // namespace stagekey
