#pragma once

#include "io/output.h"

// The kinds of output behind open_output, and what they share.
namespace stagekey {

std::unique_ptr<Sink> open_video_sink(const OutputOptions& options, const SourceInfo& info);
std::unique_ptr<Sink> open_image_sink(const OutputOptions& options, const SourceInfo& info);
std::unique_ptr<Sink> open_raw_sink(const OutputOptions& options);

// The frame for a format that holds integers: linear light becomes sRGB.
Frame with_integer_colour(Frame frame);

// For SinkReport::alpha.
const char* alpha_convention(const OutputOptions& options);

}  // namespace stagekey
