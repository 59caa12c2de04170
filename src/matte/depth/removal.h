#pragma once

#include "matte/depth/evidence.h"

namespace stagekey {

// What to take out of the network's matte, each from 0 to 255.
struct Removal {
  CellMask strength;
  CellMask beside_person;  // The part that touches someone who stays, where the network drew no edge between them.

  bool covers(Cell cell) const { return !strength.empty() && strength[cell] != 0; }
};

// Widens the unwanted surfaces to the soft edges and depth holes that belong to them. Hair and fingers, which a depth
// camera misses and so places on the wall, are spared. `before` is the last frame's result, or empty.
Removal plan_removal(const Evidence& evidence, const Removal& before);

}  // namespace stagekey
