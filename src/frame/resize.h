#pragma once

#include "frame/image.h"

namespace stagekey {

// Bilinear, and averaging when it shrinks. Flat areas keep their exact value. These all give back the image itself
// when it already has the size.
Image resize(const Image& image, Size size);

// The whole picture, centred and undistorted, with cleared bars where the shapes differ.
Image fit_inside(const Image& image, Size size);

// The middle of the picture, undistorted, filling `size`.
Image fill(const Image& image, Size size);

}  // namespace stagekey
