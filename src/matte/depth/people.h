#pragma once

#include "matte/depth/depth_range.h"
#include "matte/depth/scene.h"
#include "matte/depth/verdict.h"

namespace stagekey {

// One unbroken surface within the network's matte.
struct Surface {
  enum class Kind : uint8_t { scrap, person, flat, out_of_range };

  Kind kind = Kind::scrap;
  Cells cells;
  float metres = 0;
  Verdict unwanted;
};

// What depth makes of the network's matte.
struct People {
  static constexpr uint8_t kFarAway = 255;

  std::vector<Surface> surfaces;
  CellMap<int32_t> surface_of;  // An index into surfaces, or -1.
  // The body is where the network is sure of a person and depth agrees.
  CellMask body_distance;      // In cells, or kFarAway.
  CellMap<float> body_metres;  // The depth of the nearest part of the body.
  Cells around_body;           // The ring just beyond its fringe.

  const Surface* surface_at(Cell cell) const { return surface_of[cell] < 0 ? nullptr : &surfaces[surface_of[cell]]; }
  bool is(Surface::Kind kind, Cell cell) const { return surface_of[cell] >= 0 && surface_at(cell)->kind == kind; }
};

// Tells people from pictures of people and from those out of range. A person stands off what surrounds them. A
// poster, a screen or a pattern that fooled the network is flat, and its surroundings carry on in the same plane.
class PeopleFinder {
 public:
  People find(const Scene& scene, const DepthRange& range);

 private:
  struct Memory {
    float metres = 0;  // Zero where there was no verdict.
    Verdict unwanted;
  };

  std::optional<Verdict> recall(const Scene& scene, const Cells& cells) const;
  void judge(const Scene& scene, const DepthRange& range, const People& people, Surface& surface) const;

  CellMap<Memory> memory_;
};

}  // namespace stagekey
