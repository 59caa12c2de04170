#pragma once

#include <memory>

#include "cli/arguments.h"
#include "pipeline/matte_plan.h"

namespace stagekey::cli {

// What a command adds to `matte`.
class MatteExtension {
 public:
  virtual ~MatteExtension() = default;
  virtual void declare_inputs(Arguments& arguments, MatteRequest& request) {
    arguments.paths("INPUT", "", "Videos, photos, folders of images, %04d patterns, or - for standard input",
                    request.inputs);
  }
  virtual void declare(Arguments& /*arguments*/) {}
  // After the options are parsed.
  virtual void prepare(MatteRequest& /*request*/) {}
  virtual std::unique_ptr<JobStage> make_stage(const MatteJob& /*job*/) const { return nullptr; }
};

std::unique_ptr<Command> extended_matte_command(std::unique_ptr<MatteExtension> extension);

}  // namespace stagekey::cli
