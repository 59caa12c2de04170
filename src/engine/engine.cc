#include "engine/engine.h"

#include <utility>

#include "base/error.h"
#include "engine/reference/reference_engine.h"

namespace stagekey {

std::shared_ptr<const Engine> make_engine(Model model, const EngineOptions& options) {
  if (options.refiner == Refiner::deep && model.refiner != Refiner::deep) {
    fail("the deep refiner needs refiner.* tensors, and these weights have none");
  }
  model.refiner = options.refiner.value_or(model.refiner);
  if (options.device == Device::cuda) fail("this version of Stagekey has no CUDA engine");
  return reference::make_engine(std::move(model));
}

std::vector<std::string> simd_targets() { return {}; }

}  // namespace stagekey
