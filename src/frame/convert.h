#pragma once

#include "frame/image.h"

namespace stagekey {

// The same picture in another format, or the image itself if it has that format. Values keep their share of full
// scale. A missing alpha is opaque, an unwanted one is dropped, and grey is taken from green.
Image convert(const Image& image, PixelFormat format);

// The last channel, as grey8 or grey16.
Image alpha_of(ImageView rgba, PixelFormat grey);

// The two have the same size and format.
void copy_pixels(ImageView from, MutableImageView to);
// Black, and transparent where there is alpha.
void clear(MutableImageView image);

// One of the eight ways to turn and mirror a picture. The flips apply to the result of the transposition.
struct Orientation {
  bool transposes = false;
  bool flips_x = false;
  bool flips_y = false;

  bool operator==(const Orientation&) const = default;
};

Image orient(const Image& image, Orientation orientation);

}  // namespace stagekey
