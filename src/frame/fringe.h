#pragma once

#include "base/workers.h"
#include "frame/image.h"

namespace stagekey {

// Takes out of the edge's colour what is left of the old background. The network's estimate leaves some, most of all
// where a codec has smeared a strong colour across the edge. Alpha, and every opaque pixel, stay as they are.
// `plate` is rgb8 or rgb16, and `rgba` is its matte at the same depth.
void remove_fringe(ImageView plate, MutableImageView rgba, Workers& workers);

}  // namespace stagekey
