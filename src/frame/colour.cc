#include "frame/colour.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace stagekey {
namespace {

// BT.2100's constants, with BT.2408's diffuse white: 203 nits in PQ and 75% in HLG.
constexpr float kPqM1 = 2610.0F / 16384;
constexpr float kPqM2 = 2523.0F / 32;
constexpr float kPqC1 = 3424.0F / 4096;
constexpr float kPqC2 = 2413.0F / 128;
constexpr float kPqC3 = 2392.0F / 128;
constexpr float kPqWhite = 203.0F / 10000;
constexpr float kHlgA = 0.17883277F;
constexpr float kHlgB = 0.28466892F;
constexpr float kHlgC = 0.55991073F;
constexpr float kHlgWhite = 0.26496256F;

template <Transfer kTransfer>
const float* table_for() {
  static const std::vector<float> table = [] {
    std::vector<float> values(65536);
    for (size_t i = 0; i < values.size(); ++i) values[i] = to_linear(kTransfer, static_cast<float>(i) / 65535);
    return values;
  }();
  return table.data();
}

}  // namespace

float to_linear(Transfer transfer, float coded) {
  switch (transfer) {
    case Transfer::linear:
      return coded;
    case Transfer::pq: {
      const float power = std::pow(coded, 1 / kPqM2);
      return std::pow(std::max(power - kPqC1, 0.0F) / (kPqC2 - kPqC3 * power), 1 / kPqM1) / kPqWhite;
    }
    case Transfer::hlg:
      return (coded <= 0.5F ? coded * coded / 3 : (std::exp((coded - kHlgC) / kHlgA) + kHlgB) / 12) / kHlgWhite;
    default:
      return coded <= 0.04045F ? coded / 12.92F : std::pow((coded + 0.055F) / 1.055F, 2.4F);
  }
}

float from_linear(Transfer transfer, float light) {
  light = std::max(0.0F, light);
  switch (transfer) {
    case Transfer::linear:
      return light;
    case Transfer::pq: {
      const float power = std::pow(light * kPqWhite, kPqM1);
      return std::pow((kPqC1 + kPqC2 * power) / (1 + kPqC3 * power), kPqM2);
    }
    case Transfer::hlg: {
      const float scene = light * kHlgWhite;
      return scene <= 1.0F / 12 ? std::sqrt(3 * scene) : kHlgA * std::log(12 * scene - kHlgB) + kHlgC;
    }
    default:
      return light <= 0.0031308F ? light * 12.92F : 1.055F * std::pow(light, 1 / 2.4F) - 0.055F;
  }
}

const float* linear_table(Transfer transfer) {
  switch (transfer) {
    case Transfer::linear:
      return table_for<Transfer::linear>();
    case Transfer::pq:
      return table_for<Transfer::pq>();
    case Transfer::hlg:
      return table_for<Transfer::hlg>();
    default:
      return table_for<Transfer::srgb>();
  }
}

}  // namespace stagekey
