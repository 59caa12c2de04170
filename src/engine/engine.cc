#include "engine/engine.h"

#include <utility>

#include "base/error.h"
#include "engine/cpu/cpu_engine.h"
#include "engine/reference/reference_engine.h"

namespace stagekey {
namespace {

cpu::Target find_target(const std::string& name) {
  std::string choices;
  for (const cpu::Target& target : cpu::supported_targets()) {
    if (name.empty() || name == target.name) return target;
    choices += (choices.empty() ? "" : ", ") + target.name;
  }
  fail<UsageError>("{} is not an instruction set that this machine can run; it has {}", name, choices);
}

}  // namespace

std::shared_ptr<const Engine> make_engine(Model model, const EngineOptions& options) {
  if (options.refiner == Refiner::deep && model.refiner != Refiner::deep) {
    fail("the deep refiner needs refiner.* tensors, and these weights have none");
  }
  model.refiner = options.refiner.value_or(model.refiner);
  if (options.device == Device::cuda) fail("this version of Stagekey has no CUDA engine");
  if (options.device == Device::reference) return reference::make_engine(std::move(model));
  const cpu::Target target = find_target(options.simd);
  return cpu::make_engine(model, target, options.precision == Precision::fast ? target.fastest : cpu::Arithmetic::f32);
}

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const cpu::Target& target : cpu::supported_targets()) names.push_back(target.name);
  return names;
}

}  // namespace stagekey
