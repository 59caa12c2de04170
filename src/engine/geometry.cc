#include <algorithm>

#include "base/error.h"
#include "engine/engine.h"

namespace stagekey {

double default_ratio(Size frame) { return std::min(512.0 / std::max(frame.width, frame.height), 1.0); }

Size working_size(Size frame, double ratio) {
  if (!(ratio > 0 && ratio <= 1)) fail<UsageError>("the ratio is {}, but must be above 0 and at most 1", ratio);
  const auto scale = [&](int side) { return std::max(1, static_cast<int>(side * ratio)); };
  return {scale(frame.width), scale(frame.height)};
}

}  // namespace stagekey
