#pragma once

#include <optional>

#include "frame/pose.h"

// What a user may change between frames.
namespace stagekey {

// The set is scaled, then turned, about the stage origin, and then moved.
struct Placement {
  glm::dvec3 position{0};
  Angles rotation;
  double scale = 1;

  // From the set's own axes to the stage's.
  glm::dmat4 matrix() const {
    return glm::scale((Pose{position, to_rotation(rotation)} * kFromYUp).matrix(), glm::dvec3(scale));
  }
  bool operator==(const Placement&) const = default;
};

struct Lighting {
  double lights = 1;     // Scales the set's own lights, or the default one.
  double ambient = 1;    // Scales the light that comes from all around.
  double exposure = 0;   // In stops, for the set and the backdrop.
  double key_pan = -35;  // Where the default light stands: degrees to the right of a camera that looks along +Y.

  bool operator==(const Lighting&) const = default;
};

struct StageBox {
  glm::dvec3 low{0};
  glm::dvec3 high{0};

  bool contains(const glm::dvec3& point) const {
    return glm::all(glm::greaterThanEqual(point, low)) && glm::all(glm::lessThanEqual(point, high));
  }
};

struct SetLook {
  Placement placement;
  Lighting lighting;
  double card_distance = 2;     // Metres along the optical axis to a subject that has no depth.
  double contact_shadow = 0.7;  // How much of the floor's light the feet take away, from 0 to 1.
  double light_wrap = 0.3;      // How far the subject's outline takes the set's colour, from 0 to 1.
};

}  // namespace stagekey
