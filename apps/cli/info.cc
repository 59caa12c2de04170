#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/network_options.h"
#include "pipeline/inventory.h"

namespace stagekey::cli {
namespace {

Json to_json(const Inventory& inventory) {
  Json engines = Json::object();
  for (const Inventory::EngineEntry& engine : inventory.engines) {
    engines[engine.device] = {{"usable", engine.is_usable}, {"description", engine.description}};
  }
  return {
      {"version", STAGEKEY_VERSION},
      {"engines", engines},
      {"simd", inventory.simd_targets},
      {"model",
       {{"file", inventory.model_file.string()}, {"usable", inventory.has_model}, {"description", inventory.model}}},
      {"ffmpeg", inventory.ffmpeg}};
}

void print_table(const Inventory& inventory) {
  const auto row = [](const std::string& label, const std::string& value) {
    print_result(text("{:<18}{}", label, value));
  };
  row("stagekey", STAGEKEY_VERSION);
  for (const Inventory::EngineEntry& engine : inventory.engines) {
    row(engine.device + " engine", (engine.is_usable ? "" : "unavailable: ") + engine.description);
  }
  std::string targets;
  for (const std::string& target : inventory.simd_targets) targets += (targets.empty() ? "" : ", ") + target;
  row("instruction sets", targets);
  row("model file", inventory.model_file.string());
  row("model", inventory.model);
  row("FFmpeg", inventory.ffmpeg);
}

class InfoCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    declare_network_options(arguments, network_);
    declare_console_options(arguments, console_);
  }

  int run() override {
    start_console(console_);
    const Inventory inventory = take_inventory(network_);
    if (console_.json) {
      print_json(to_json(inventory));
    } else {
      print_table(inventory);
    }
    return 0;
  }

 private:
  NetworkOptions network_;
  ConsoleOptions console_;
};

}  // namespace

std::unique_ptr<Command> info_command() { return std::make_unique<InfoCommand>(); }

}  // namespace stagekey::cli
