#pragma once

#include <memory>

#include "engine/cpu/step.h"
#include "engine/engine.h"

namespace stagekey::cpu {

// Every target can emulate Arithmetic::bf16, slowly, to show what other machines will compute.
std::shared_ptr<const Engine> make_engine(const Model& model, const Target& target, Arithmetic arithmetic);

}  // namespace stagekey::cpu
