#pragma once

#include <cstdint>
#include <string>

#include "frame/source.h"

namespace stagekey {

// The timecode `frames` later, as HH:MM:SS:FF, with a semicolon before FF for drop-frame. Empty if it is not one.
std::string advance_timecode(const std::string& timecode, Fraction frame_rate, int64_t frames);

}  // namespace stagekey
