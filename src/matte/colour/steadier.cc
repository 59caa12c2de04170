#include "matte/colour/steadier.h"

#include <algorithm>
#include <cstdlib>

#include "frame/pixel.h"

namespace stagekey {
namespace {

constexpr float kLeastGain = 1.5F;
constexpr float kFullGain = 4;
constexpr float kLargestPull = kFull<uint16_t> / 16.0F;  // How far alpha may be held back, at the full gain.

}  // namespace

void Steadier::steady(MutableImageView rgba, float gain) {
  if (gain <= kLeastGain) return forget();
  const float strength = previous_.empty() ? 0 : std::min((gain - kLeastGain) / (kFullGain - kLeastGain), 1.0F);
  const int largest = static_cast<int>(strength * kLargestPull);
  previous_.resize(rgba.size.area());
  with_layout(rgba.format, [&]<class Channel, int>() {
    uint16_t* previous = previous_.data();
    for (int y = 0; y < rgba.size.height; ++y) {
      Channel* alpha = rgba.row<Channel>(y) + 3;
      for (int x = 0; x < rgba.size.width; ++x, alpha += 4, ++previous) {
        const int now = rescale<uint16_t>(*alpha);
        if (now == *previous) continue;
        const int half = (*previous - now) / 2;
        const int limit = std::max(2 * largest - std::abs(half), 0);
        *previous = static_cast<uint16_t>(now + std::clamp(half, -limit, limit));
        *alpha = rescale<Channel>(*previous);
      }
    }
  });
}

}  // namespace stagekey
