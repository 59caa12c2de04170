#pragma once

#include <string>

namespace stagekey::av {

// FFmpeg's version and licence.
std::string version();

}  // namespace stagekey::av
