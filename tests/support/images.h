#pragma once

#include "frame/image.h"

namespace stagekey::test {

Image noise_image(Size size, PixelFormat format);

// Gentle ramps, different in each channel.
Image smooth_image(Size size, PixelFormat format);

// A channel's value on the 8-bit scale, whatever the format.
double level(const Image& image, int x, int y, int channel);

struct Difference {
  double mean = 0;  // On the 8-bit scale.
  double largest = 0;
};

// Over the channels that both have. Throws if the sizes differ.
Difference difference(const Image& a, const Image& b);

}  // namespace stagekey::test
