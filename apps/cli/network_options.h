#pragma once

#include <optional>

#include "cli/arguments.h"
#include "pipeline/engine_loader.h"

namespace stagekey::cli {

// --model, --device, --precision, --refiner and --simd.
void declare_network_options(Arguments& arguments, NetworkOptions& options);

// --ratio and --threads.
void declare_stream_options(Arguments& arguments, std::optional<double>& ratio, int& threads);

}  // namespace stagekey::cli
