#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace stagekey {

// Red, green and blue from a CSS name, "#RRGGBB" or "RRGGBB". Nothing if it is none of those.
std::optional<std::array<uint8_t, 3>> parse_colour(const std::string& words);

}  // namespace stagekey
