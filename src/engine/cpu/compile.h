#pragma once

#include "engine/cpu/program.h"
#include "network/model.h"

namespace stagekey::cpu {

// Chooses a kernel for each operation and packs its weights, for vectors of `lanes` floats.
Program compile(const Model& model, int lanes, Arithmetic arithmetic);

}  // namespace stagekey::cpu
