#pragma once

#include "frame/image.h"

// These take rgba8, rgba16 or rgba_f32 with straight alpha.
namespace stagekey {

// An opaque picture. `background` has the same size and format. The blend is of the coded values, as in the network's
// training, so that its colour estimate cancels the old background.
Image over(ImageView rgba, ImageView background);

// The same colours with full alpha.
Image make_opaque(ImageView rgba);

// `plate` out of focus, in the matte's format. The subject is left out of the blur, so it casts no halo.
Image blur_behind(ImageView rgba, const Image& plate);

// Replaces the colour of fully transparent pixels, which holds the old background and is costly to encode. Near the
// subject they take its colour, so that filtering and lossy codecs bring in no fringe. Elsewhere they become black.
Image flatten_transparent(ImageView rgba);

}  // namespace stagekey
