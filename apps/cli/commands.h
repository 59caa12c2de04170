#pragma once

#include <memory>

#include "cli/arguments.h"

// Each is in the file of its name, and listed in main.cc.
namespace stagekey::cli {

std::unique_ptr<Command> matte_command();
std::unique_ptr<Command> composite_command();
std::unique_ptr<Command> demo_command();
std::unique_ptr<Command> track_command();
std::unique_ptr<Command> calibrate_command();
std::unique_ptr<Command> eval_command();
std::unique_ptr<Command> bench_command();
std::unique_ptr<Command> info_command();

}  // namespace stagekey::cli
