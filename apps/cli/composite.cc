#include "cli/commands.h"
#include "cli/matte_extension.h"
#include "io/set_file.h"
#include "pipeline/studio/composite_stage.h"

namespace stagekey::cli {
namespace {

class CompositeExtension : public MatteExtension {
 public:
  void declare(Arguments& arguments) override {
    arguments.heading("Studio");
    arguments.option("--studio", "FILE", "A TOML file with any of the settings below, and the calibrated lens",
                     [&](const std::string& value) { studio_file_ = value; });
    arguments.paths("--export-camera", "FILE", "The camera's move as .gltf, .glb, .usda or .chan. May be repeated",
                    options_.camera_exports);
    for (const Setting& setting : settings_) {
      if (setting.option.empty()) continue;
      arguments.option(setting.option, setting.value_name, setting.help, [&](const std::string& value) {
        setting.set(value);
        given_.emplace_back(&setting, value);
      });
    }
  }

  void prepare(MatteRequest& request) override {
    if (!studio_file_.empty()) read_studio_file(studio_file_, settings_);
    for (const auto& [setting, value] : given_) setting->set(value);  // Options overrule the file.
    const Studio& studio = options_.studio;
    if (request.inputs.size() > 1 && (!studio.tracking.empty() || !options_.camera_exports.empty())) {
      fail<UsageError>("--tracking and --export-camera belong to one input, but there are {}", request.inputs.size());
    }
    request.has_stage = true;
    request.also_read.insert(request.also_read.end(), {studio_file_, studio.set, studio.tracking});
    std::ranges::copy(files_of_set(studio.set), std::back_inserter(request.also_read));
    options_.overwrite = request.file.overwrite;
  }

  std::unique_ptr<JobStage> make_stage(const MatteJob& job) const override {
    return std::make_unique<CompositeStage>(options_, job);
  }

 private:
  CompositeOptions options_;
  std::vector<Setting> settings_ = studio_settings(options_.studio);
  std::vector<std::pair<const Setting*, std::string>> given_;
  std::filesystem::path studio_file_;
};

}  // namespace

std::unique_ptr<Command> composite_command() { return extended_matte_command(std::make_unique<CompositeExtension>()); }

}  // namespace stagekey::cli
