#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "pipeline/matte_job.h"

namespace stagekey {

// What the user asked of `matte`.
struct MatteRequest {
  std::vector<std::filesystem::path> inputs;
  // Each of these is a file or a folder. {name} stands for the input's name.
  std::vector<std::filesystem::path> outputs;
  std::vector<std::filesystem::path> keys;
  std::vector<std::filesystem::path> fills;
  // Files that the jobs read besides the inputs and the background, and that no output may replace.
  std::vector<std::filesystem::path> also_read;
  // What every job shares. Its input and outputs are filled in.
  MatteJob job;
  // Whether a JobStage makes a composite for every one of `outputs`.
  bool has_stage = false;
  // What every output shares. The codec goes to each of `outputs` that can hold it.
  OutputOptions file;
};

// One job for each input, with every output named. Throws if the request makes no sense, or if an output would
// replace an input or another output.
std::vector<MatteJob> plan_matte_jobs(const MatteRequest& request);

}  // namespace stagekey
