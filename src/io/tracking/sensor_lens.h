#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>

#include <glm/glm.hpp>

#include "frame/lens.h"

namespace stagekey {

// A lens as OpenTrackIO gives it: in millimetres on the sensor, with y downwards.
struct SensorLens {
  glm::dvec2 sensor{0};
  double squeeze = 1;
  double focal = 0;
  glm::dvec2 projection_offset{0};
  glm::dvec2 distortion_offset{0};
  bool distorts = false;           // Whether the coefficients take ideal places to real ones, and not the reverse.
  std::array<double, 6> radial{};  // Numerator and denominator by turns.
  std::array<double, 2> tangential{};

  bool operator==(const SensorLens&) const = default;
};

// Our model, fitted over the sensor. The words say what had to be left out, if anything.
std::pair<std::optional<Lens>, std::string> to_lens(const SensorLens& optics);

// On a sensor 36 mm wide.
SensorLens to_sensor_lens(const Lens& lens);

}  // namespace stagekey
