#pragma once

#include "frame/frame.h"

// The network was trained on ordinary video with square pixels. Anything else is shown to it as a display version,
// and the matte is then put back on the original.
namespace stagekey {

// If frame.colour is not fit for the network, moves it to frame.original and puts a display version in its place.
void make_display_version(Frame& frame, double pixel_aspect);

// The matte on the frame's original: its size, and its exact pixels wherever the matte kept the display version's.
// rgba_f32 for a float original, and otherwise rgba8 or rgba16.
Image restore_original(const Frame& frame, const Image& rgba);

// An ordinary picture as it would be coded under `tags`, in rgb16 or, for linear light, rgba_f32.
Image from_display(const Image& picture, const ColourTags& tags);

// Linear light as 16-bit sRGB with as many channels, for formats that hold integers. Highlights clip.
Image linear_to_srgb(const Image& linear);

}  // namespace stagekey
