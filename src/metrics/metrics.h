#pragma once

#include "frame/image.h"

namespace stagekey {

// The error measures of the Robust Video Matting paper. Each covers the whole frame, and lower is better.

// A predicted matte and the true one: grey8, of one size.
struct MattePair {
  ImageView predicted;
  ImageView truth;
};

// 1000 times the mean absolute difference.
double mad(const MattePair& mattes);

// 1000 times the mean squared difference.
double mse(const MattePair& mattes);

// The summed squared difference in edge strength, over 1000. Each matte is first stretched to span 0 to 1.
double gradient_error(const MattePair& mattes);

// The summed difference in how firmly each pixel is joined to the largest opaque region, over 1000.
double connectivity_error(const MattePair& mattes);

// 100 times the root mean square difference in how the mattes changed since the frame before.
double dtssd(const MattePair& before, const MattePair& now);

struct ForegroundError {
  double mad = 0;
  double mse = 0;
};

// Of two rgb8 pictures, where the true matte is above zero.
ForegroundError foreground_error(ImageView predicted, ImageView truth, ImageView true_matte);

}  // namespace stagekey
