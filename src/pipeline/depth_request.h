#pragma once

#include "pipeline/matte_job.h"

namespace stagekey {

// Throws if the job's method or limits need depth and it has none, and warns if it has depth that it will not use.
void check_depth_request(const MatteJob& job);

}  // namespace stagekey
