#pragma once

#include <cstdint>
#include <optional>

#include "frame/depth.h"
#include "frame/image.h"
#include "frame/lens.h"

namespace stagekey {

// One captured picture. It is immutable once passed on.
struct Frame {
  int64_t index = 0;
  double seconds = 0;  // Capture time.
  Image colour;        // rgb8 or rgb16, upright and as displayed: what the network sees.
  std::optional<Lens> lens;
  std::optional<DepthMap> depth;
};

// What was cut out of one frame.
struct Matte {
  Image rgba;                     // rgba8 or rgba16, as deep as the frame's colour. Straight alpha.
  std::optional<DepthMap> depth;  // The subject's own depth, when the frame had any.
};

}  // namespace stagekey
