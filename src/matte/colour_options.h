#pragma once

#include <optional>

namespace stagekey {

enum class Quality { normal, best };

struct ColourOptions {
  std::optional<double> ratio;  // Working size over frame size. Giving it makes the network see the whole frame.
  int threads = 0;
  Quality quality = Quality::normal;
};

}  // namespace stagekey
