#pragma once

#include "frame/image.h"
#include "matte/colour/boxes.h"

namespace stagekey {

// Erases what the network only half believes in and that stands apart from anyone, and closes the faint holes in
// what is left. Works inside `window`, and returns a box around each person or group.
Boxes settle_subject(MutableImageView rgba, ImageView picture, cv::Rect window);

}  // namespace stagekey
