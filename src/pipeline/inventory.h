#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pipeline/engine_loader.h"

namespace stagekey {

// What this machine and this build can do.
struct Inventory {
  struct EngineEntry {
    std::string device;
    bool is_usable = false;
    std::string description;  // Or why it is not.
  };

  std::filesystem::path model_file;
  std::string model;  // Its encoder and refiner, or why it cannot be used.
  bool has_model = false;
  std::vector<EngineEntry> engines;  // The first is the one that the options choose.
  std::vector<std::string> simd_targets;
  std::string ffmpeg;
};

// Downloads nothing.
Inventory take_inventory(const NetworkOptions& options);

}  // namespace stagekey
