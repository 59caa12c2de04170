#pragma once

#include <memory>

#include "pipeline/matte_job.h"

namespace stagekey {

// Stands the job's subject in the built-in set, and shows input, matte and composite side by side.
// A job with no input films a simulated stage, for the depth method.
std::unique_ptr<JobStage> make_demo_stage(const MatteJob& job);

}  // namespace stagekey
