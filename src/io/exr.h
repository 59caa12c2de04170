#pragma once

#include <filesystem>
#include <string>

#include "frame/source.h"

namespace stagekey {

// The display window as rgba_f32, in linear light with straight alpha. Fills in what the header says of `info`.
Frame read_exr(const std::filesystem::path& path, SourceInfo& info);

// A half-float file: linear, premultiplied R, G, B and A, with Z in metres if the frame has depth. A grey frame is a
// key, and goes unchanged into R, G, B and A.
std::string encode_exr(const Frame& frame, const SourceInfo& info);

}  // namespace stagekey
