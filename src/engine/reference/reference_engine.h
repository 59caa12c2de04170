#pragma once

#include <memory>

#include "engine/engine.h"

namespace stagekey::reference {

// Slow, single-threaded and easy to read. It uses the refiner that `model` names.
std::shared_ptr<const Engine> make_engine(Model model);

}  // namespace stagekey::reference
