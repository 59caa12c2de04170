#pragma once

#include "cli/arguments.h"
#include "pipeline/matte_plan.h"

// The options of `matte`, in groups that other commands can take too.
namespace stagekey::cli {

void declare_input_options(Arguments& arguments, MatteJob& job);
void declare_output_options(Arguments& arguments, MatteRequest& request);
void declare_matte_options(Arguments& arguments, MatteOptions& options);

}  // namespace stagekey::cli
