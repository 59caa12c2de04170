#pragma once

#include <cmath>
#include <vector>

#include <glm/glm.hpp>

#include "frame/colour.h"
#include "frame/pixel.h"

namespace stagekey {

// Between sRGB pixels and linear light, by table.
class LightTables {
 public:
  static const LightTables& get() {
    static const LightTables tables;
    return tables;
  }

  template <class Channel>
  glm::vec3 decode(const Channel* pixel) const {
    return {linear_[rescale<uint16_t>(pixel[0])], linear_[rescale<uint16_t>(pixel[1])],
            linear_[rescale<uint16_t>(pixel[2])]};
  }

  template <class Channel>
  void encode(const glm::vec3& light, Channel* pixel) const {
    for (int i = 0; i < 3; ++i) pixel[i] = rescale<Channel>(coded_[nearest<uint16_t>(std::sqrt(light[i]) * 65535)]);
  }

 private:
  LightTables() : coded_(65536) {
    for (size_t i = 0; i < coded_.size(); ++i) {
      const float root = static_cast<float>(i) / 65535;
      coded_[i] = rescale<uint16_t>(from_linear(Transfer::srgb, root * root));
    }
  }

  const float* linear_ = linear_table(Transfer::srgb);
  std::vector<uint16_t> coded_;  // By the square root of the light, which keeps the shadows precise.
};

}  // namespace stagekey
