#include "frame/colour_grid.h"

#include <algorithm>

namespace stagekey {

void ColourGrid::spread(const std::vector<float>& kernel) {
  const int radius = static_cast<int>(kernel.size() / 2);
  std::vector<Tally> across(cells_.size());
  for (int y = 0; y < size_.height; ++y) {
    Tally* out = &across[static_cast<size_t>(y) * size_.width];
    for (int k = -radius; k <= radius; ++k) {
      for (int x = std::max(0, -k); x < size_.width - std::max(0, k); ++x)
        out[x].add(row(y)[x + k], kernel[k + radius]);
    }
  }
  for (int y = 0; y < size_.height; ++y) {
    std::fill_n(row(y), size_.width, Tally{});
    for (int k = std::max(-radius, -y); k <= std::min(radius, size_.height - 1 - y); ++k) {
      const Tally* in = &across[static_cast<size_t>(y + k) * size_.width];
      for (int x = 0; x < size_.width; ++x) row(y)[x].add(in[x], kernel[k + radius]);
    }
  }
}

Tally ColourGrid::at(float x, float y) const {
  x = std::clamp(x, 0.0F, static_cast<float>(size_.width - 1));
  y = std::clamp(y, 0.0F, static_cast<float>(size_.height - 1));
  const int left = static_cast<int>(x);
  const int top = static_cast<int>(y);
  const float across = x - static_cast<float>(left);
  const float down = y - static_cast<float>(top);
  const Tally* upper = &cells_[static_cast<size_t>(top) * size_.width + left];
  const Tally* lower = down > 0 ? upper + size_.width : upper;
  const int next = across > 0 ? 1 : 0;
  Tally blend;
  blend.add(upper[0], (1 - across) * (1 - down));
  blend.add(upper[next], across * (1 - down));
  blend.add(lower[0], (1 - across) * down);
  blend.add(lower[next], across * down);
  return blend;
}

}  // namespace stagekey
