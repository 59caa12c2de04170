#pragma once

#include <algorithm>

namespace stagekey {

// The two source pixels that bilinear resizing blends for one target pixel.
struct ResizeTap {
  int low;
  int high;
  float fraction;  // The weight of `high`.
};

inline ResizeTap resize_tap(int target, float step, int source_side) {
  const int last = source_side - 1;
  const float position = std::clamp((static_cast<float>(target) + 0.5F) * step - 0.5F, 0.0F, static_cast<float>(last));
  const int low = static_cast<int>(position);
  return {low, std::min(low + 1, last), position - static_cast<float>(low)};
}

inline float resize_step(int source_side, int target_side) {
  return static_cast<float>(source_side) / static_cast<float>(target_side);
}

}  // namespace stagekey
