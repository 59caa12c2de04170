#include "pipeline/inventory.h"

#include <utility>

#include "base/error.h"
#include "io/ffmpeg/version.h"
#include "io/model_store.h"
#include "network/weights_file.h"

namespace stagekey {

Inventory take_inventory(const NetworkOptions& options) {
  const ModelLocation location = locate_model(options.model);
  Inventory inventory{.model_file = location.file, .simd_targets = simd_targets(), .ffmpeg = av::version()};
  Model model;
  try {
    if (location.release && !exists(location.file)) fail("not downloaded yet; the first job will fetch it");
    model = load_model(location.file);
    inventory.has_model = true;
    inventory.model =
        text("{}, {} guided filter", encoder_name(model.encoder), model.refiner == Refiner::deep ? "deep" : "fast");
  } catch (const Error& error) {
    inventory.model = error.what();
    // An engine can tell what it would do with any weights.
    model = make_model(formula_weights(Encoder::mobilenetv3));
  }
  for (const auto& [name, device] : {std::pair{"default", options.engine.device}, std::pair{"cpu", Device::cpu},
                                     std::pair{"cuda", Device::cuda}, std::pair{"reference", Device::reference}}) {
    EngineOptions choice = options.engine;
    choice.device = device;
    try {
      inventory.engines.push_back({name, true, make_engine(model, choice)->description()});
    } catch (const Error& error) {
      inventory.engines.push_back({name, false, error.what()});
    }
  }
  return inventory;
}

}  // namespace stagekey
