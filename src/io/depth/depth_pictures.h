#pragma once

#include <filesystem>
#include <memory>

#include "frame/source.h"

namespace stagekey {

// Throws unless the pictures, which come from `name`, are stored as 16-bit grey.
void check_depth_format(const Source& pictures, const std::filesystem::path& name);

// Gives each frame of `colour` the picture of the same number in `depth`, which is grey16. It is an error for one to
// end before the other.
std::unique_ptr<Source> pair_with_depth(std::unique_ptr<Source> colour, std::unique_ptr<Source> depth,
                                        float metres_per_count, const std::filesystem::path& name);

}  // namespace stagekey
