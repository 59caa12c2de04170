#include "pipeline/demo/demo.h"

#include "cli/commands.h"
#include "cli/matte_extension.h"

namespace stagekey::cli {
namespace {

class DemoExtension : public MatteExtension {
 public:
  void declare_inputs(Arguments& arguments, MatteRequest& request) override {
    arguments.option("[CLIP]", "", "A person to put in the set; by default a simulated stage, which needs no model",
                     [&](const std::string& value) { request.inputs = {value}; });
  }

  void prepare(MatteRequest& request) override {
    if (request.outputs.empty()) request.outputs = {"demo.mp4"};
    if (request.inputs.empty()) {
      request.inputs = {""};
      request.job.matte.method = Method::depth;
    }
    request.has_stage = true;
  }

  std::unique_ptr<JobStage> make_stage(const MatteJob& job) const override { return make_demo_stage(job); }
};

}  // namespace

std::unique_ptr<Command> demo_command() { return extended_matte_command(std::make_unique<DemoExtension>()); }

}  // namespace stagekey::cli
