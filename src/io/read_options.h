#pragma once

#include <functional>
#include <optional>

#include "frame/source.h"

namespace stagekey {

struct ReadOptions {
  Fraction frame_rate{25, 1};          // For images, which have none of their own.
  bool uses_hardware = true;           // Decodes on a GPU where one works.
  std::function<bool()> is_cancelled;  // Asked while waiting for standard input.
};

}  // namespace stagekey
