#pragma once

#include "frame/image.h"

namespace stagekey {

// Boundary-Selective Fusion, as published. Both mattes are rgba8 or both rgba16, and the result replaces `learned`.
// A pixel takes its colour from the matte that gave it its alpha.
void fuse_boundaries(MutableImageView learned, ImageView from_depth);

}  // namespace stagekey
