#pragma once

#include <memory>

#include "engine/cpu/step.h"
#include "engine/engine.h"

namespace stagekey::cpu {

// `bf16` works on every target, but is emulated, and slower than f32, where the target has no native_bf16.
std::shared_ptr<const Engine> make_engine(const Model& model, const Target& target, bool bf16);

}  // namespace stagekey::cpu
