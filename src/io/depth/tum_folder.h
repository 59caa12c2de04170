#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "io/read_options.h"

// A recording in the layout of the TUM RGB-D benchmark.
namespace stagekey {

bool is_tum_folder(const std::filesystem::path& folder);

struct TumLine {
  double seconds = 0;
  std::string rest;
};

// The lines of a list such as rgb.txt or groundtruth.txt, in order of time.
std::vector<TumLine> read_tum_list(const std::filesystem::path& path);

// Times count from the first line of rgb.txt. A frame with no depth picture near its time has no depth.
std::unique_ptr<Source> open_tum_folder(const std::filesystem::path& folder, const ReadOptions& options);

}  // namespace stagekey
