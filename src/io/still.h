#pragma once

#include <string>

#include "frame/source.h"

// Whole image files, in memory.
namespace stagekey {

// With the image's own channels and depth. `tags` and `info` give the colour tags, profile and shape of pixel.
std::string encode_png(const Image& image, const ColourTags& tags = {}, const SourceInfo& info = {});

// Alpha is dropped.
std::string encode_jpeg(const Image& image, const SourceInfo& info = {});

// A picture is encoded or decoded on one thread, so a sequence keeps this many under way.
int pictures_at_once();

}  // namespace stagekey
