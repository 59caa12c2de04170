#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace stagekey {

// Reorders the values, of which there must be some.
inline float quantile(std::vector<float>& values, float share) {
  const auto chosen = values.begin() + static_cast<ptrdiff_t>(share * static_cast<float>(values.size() - 1));
  std::nth_element(values.begin(), chosen, values.end());
  return *chosen;
}

}  // namespace stagekey
