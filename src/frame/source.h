#pragma once

#include <optional>

#include "frame/frame.h"

namespace stagekey {

class Source {
 public:
  virtual ~Source() = default;
  // The next frame, or nothing at the end.
  virtual std::optional<Frame> read() = 0;
};

}  // namespace stagekey
