#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/input.h"
#include "matte/matter.h"
#include "pipeline/deliverables.h"
#include "pipeline/engine_loader.h"
#include "pipeline/job_stage.h"

namespace stagekey {

// One input, and everything to be made of it in one pass.
struct MatteJob {
  std::filesystem::path input;
  InputOptions input_options;
  FrameRange frames;
  MatteOptions matte;
  std::string background;
  std::vector<Deliverable> outputs;
};

struct JobHooks {
  // After each frame is written, on another thread. The total may be an estimate.
  std::function<void(int64_t done, std::optional<int64_t> total)> progress;
  // From any thread.
  std::function<bool()> is_interrupted;
};

struct JobResult {
  int64_t frames = 0;
  double seconds = 0;
  std::string failure;  // Why it stopped early. The outputs then keep their unfinished names.
  std::vector<SinkReport> outputs;
};

// Reads, mattes and writes on a thread each. It throws only before the first frame; later failures are in the result.
JobResult run_matte_job(const MatteJob& job, EngineLoader& engine, const JobHooks& hooks = {},
                        JobStage* stage = nullptr);

}  // namespace stagekey
