#include "pipeline/depth_request.h"

#include "base/error.h"
#include "base/log.h"

namespace stagekey {

void check_depth_request(const MatteJob& job) {
  const DepthOptions& depth = job.input_options.depth;
  const bool has_limits = job.matte.range != DepthRange();
  check_range(job.matte.range);
  if (job.matte.method == Method::rvm) {
    if (has_limits || !depth.pictures.empty())
      warn("--method rvm uses colour alone, so depth and its limits change nothing");
    return;
  }
  if (!depth.pictures.empty() || is_depth_recording(job.input)) return;
  const auto refuse = [&](const char* what) {
    fail<UsageError>("{} depth, and {} has none; add --depth", what, job.input.string());
  };
  if (needs_depth(job.matte.method)) refuse("this --method needs");
  if (has_limits) refuse("--near and --far need");
  if (depth.metres_per_count) refuse("--depth-unit needs");
}

}  // namespace stagekey
