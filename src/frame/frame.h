#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "frame/colour.h"
#include "frame/depth.h"
#include "frame/image.h"
#include "frame/lens.h"

namespace stagekey {

struct StoredSamples;
struct Sound;  // Compressed audio on its way from a file to a file. Only io looks inside.

// One captured picture. It is immutable once passed on.
struct Frame {
  int64_t index = 0;
  double seconds = 0;  // Capture time.
  Image colour;        // rgb8 or rgb16, upright and as displayed: what the network sees.
  std::optional<Lens> lens;
  std::optional<DepthMap> depth;
  double duration = 0;  // Seconds until the next frame, or 0 when unknown.
  // The picture as stored, when `colour` is only a display version of it: HDR, linear light or non-square pixels.
  Image original;
  ColourTags tags;                               // Of `original` if there is one, otherwise of `colour`.
  std::shared_ptr<const StoredSamples> samples;  // If it was decoded from YCbCr.
  std::shared_ptr<const Sound> sound;            // What arrived since the frame before.
};

// What was cut out of one frame.
struct Matte {
  Image rgba;                     // rgba8 or rgba16, as deep as the frame's colour. Straight alpha.
  std::optional<DepthMap> depth;  // The subject's own depth, when the frame had any.
};

}  // namespace stagekey
