#pragma once

#include "pipeline/bench.h"
#include "pipeline/studio/studio.h"

namespace stagekey {

struct SetBenchResult {
  Timings moving;  // With a camera that pans.
  Timings still;
};

// Times drawing the studio's set and compositing the benchmark's figure into it, with depth.
SetBenchResult run_set_bench(const Studio& studio, const BenchOptions& options);

}  // namespace stagekey
