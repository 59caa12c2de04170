#pragma once

#include "cli/arguments.h"
#include "io/depth/depth_input.h"
#include "matte/depth/depth_range.h"

namespace stagekey::cli {

// --depth, --depth-unit, --intrinsics, --depth-camera, --near and --far.
void declare_depth_options(Arguments& arguments, DepthOptions& depth, DepthRange& range);

}  // namespace stagekey::cli
