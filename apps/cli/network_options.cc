#include "cli/network_options.h"

namespace stagekey::cli {

void declare_network_options(Arguments& arguments, NetworkOptions& options) {
  arguments.heading("Network");
  arguments.option("--model", "NAME|FILE", "mobilenetv3 (default), resnet50 or a weights file; also STAGEKEY_MODEL",
                   [&](const std::string& name) { options.model = name; });
  arguments.choice<Device>(
      "--device",
      {{"auto", Device::automatic}, {"cpu", Device::cpu}, {"cuda", Device::cuda}, {"reference", Device::reference}},
      "Where it runs", options.engine.device);
  arguments.choice<Precision>("--precision", {{"fast", Precision::fast}, {"exact", Precision::exact}},
                              "fast (default) uses 16-bit arithmetic where the machine has it",
                              options.engine.precision);
  arguments.choice<Refiner>("--refiner", {{"deep", Refiner::deep}, {"fast", Refiner::fast}},
                            "Which guided filter enlarges the matte", options.engine.refiner);
  arguments.option("--simd", "NAME", "One of the instruction sets that `info` lists; by default the best",
                   [&](const std::string& name) { options.engine.simd = name; });
}

void declare_stream_options(Arguments& arguments, std::optional<double>& ratio, int& threads) {
  arguments.option("--ratio", "R", "Working size over frame size; chosen automatically by default",
                   [&](const std::string& value) { ratio = parse_number(value, 0.001, 1); });
  arguments.option("--threads", "N", "For the network; by default one a core",
                   [&](const std::string& value) { threads = static_cast<int>(parse_integer(value, 1, 1024)); });
}

}  // namespace stagekey::cli
