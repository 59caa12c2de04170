#include "matte/depth/people.h"

#include <utility>

#include "base/quantile.h"

namespace stagekey {
namespace {

constexpr size_t kLeastCells = 8;
constexpr float kHandSquareMetres = 0.005F;
constexpr float kHeadSquareMetres = 0.03F;
// A frame or screen stands about this far off its wall. The front of a body is at least twice as far.
constexpr float kFlatMetres = 0.06F;
// Beyond this much noise a person against a wall cannot be told from a picture on it.
constexpr float kHopelessNoise = 0.25F;
constexpr int kBodyDistanceLimit = 24;

// The least-squares plane through some cells, in inverse depth, where a plane is linear.
class Plane {
 public:
  Plane(const Scene& scene, const Cells& cells) : scene_(scene) {
    cv::Matx33d normal = cv::Matx33d::eye() * 1e-6;
    cv::Vec3d moments;
    for (size_t i = 0; i < cells.size(); i += 1 + cells.size() / 512) {
      const cv::Vec3d at = coordinates(cells[i]);
      normal += at * at.t();
      moments += at / scene.metres[cells[i]];
    }
    slopes_ = normal.solve(moments, cv::DECOMP_LU);
  }

  // How far a cell lies behind the plane, along the line of sight.
  float behind(Cell cell) const {
    return scene_.metres[cell] - static_cast<float>(1 / std::max(slopes_.dot(coordinates(cell)), 1e-3));
  }

 private:
  cv::Vec3d coordinates(Cell cell) const {
    const cv::Point at = scene_.grid.position(cell);
    return {static_cast<double>(at.x), static_cast<double>(at.y), 1};
  }

  const Scene& scene_;
  cv::Vec3d slopes_;
};

struct Shape {
  size_t outline = 0;           // In sides of cells.
  size_t hidden = 0;            // Of those, where something is in front of it.
  float relief = 0;             // How far most of it keeps from its own plane.
  std::vector<float> surround;  // How far behind that plane the cells around it are.
};

Shape measure(const Scene& scene, const People& people, const Surface& surface) {
  const Plane plane(scene, surface.cells);
  const float margin = kFlatMetres + 3 * scene.noise(surface.metres);
  const int32_t own = people.surface_of[surface.cells.front()];
  Shape shape;
  for (const Cell cell : surface.cells) {
    for (const int side : scene.grid.sides()) {
      if (people.surface_of[cell + side] == own) continue;
      ++shape.outline;
      const Cell beyond =
          scene.grid.probe(cell, side, kFringe + 1, 4 * kFringe, [&](Cell at) { return scene.solid[at]; });
      if (scene.solid[beyond] == 0 || people.surface_of[beyond] == own) continue;
      // What is in front only hides the surround, and another part of the matte at this depth may be the same person.
      const float behind = plane.behind(beyond);
      shape.hidden += behind < -margin ? 1 : 0;
      if (behind > (scene.seen(beyond) ? margin : -margin)) shape.surround.push_back(behind);
    }
  }
  std::vector<float> offsets;
  for (size_t i = 0; i < surface.cells.size(); i += 1 + surface.cells.size() / 256) {
    offsets.push_back(std::abs(plane.behind(surface.cells[i])));
  }
  shape.relief = quantile(offsets, 0.8F);
  return shape;
}

// `leeway` above 1 favours flat.
bool lies_flat(Shape& shape, float noise, float leeway) {
  return shape.relief < leeway * (0.015F + 2 * noise) &&
         quantile(shape.surround, 0.5F) < leeway * (kFlatMetres + 0.6F * noise) &&
         quantile(shape.surround, 0.75F) < leeway * (2 * kFlatMetres + 1.5F * noise);
}

void find_surfaces(const Scene& scene, People& people) {
  people.surface_of = scene.grid.map<int32_t>(-1);
  const auto free = [&](Cell cell) {
    return scene.seen(cell) && scene.solid[cell] != 0 && people.surface_of[cell] < 0;
  };
  for (Cell seed = scene.grid.first(); seed < scene.grid.end(); ++seed) {
    if (!free(seed)) continue;
    const auto index = static_cast<int32_t>(people.surfaces.size());
    people.surface_of[seed] = index;
    Cells cells{seed};
    for (size_t next = 0; next < cells.size(); ++next) {
      const Cell from = cells[next];
      for (const int side : scene.grid.sides()) {
        if (!free(from + side) || !scene.same_surface(from, from + side)) continue;
        people.surface_of[from + side] = index;
        cells.push_back(from + side);
      }
    }
    const float metres = scene.median_metres(cells);
    people.surfaces.push_back({.cells = std::move(cells), .metres = metres});
  }
}

void measure_body_distance(const Scene& scene, People& people) {
  people.body_distance = scene.grid.map(People::kFarAway);
  people.body_metres = scene.grid.map<float>();
  Cells body;
  for (const Surface& surface : people.surfaces) {
    if (surface.kind != Surface::Kind::person) continue;
    std::ranges::copy_if(surface.cells, std::back_inserter(body), [&](Cell cell) { return scene.sure(cell); });
  }
  for (const Cell cell : body) {
    people.body_distance[cell] = 0;
    people.body_metres[cell] = scene.metres[cell];
  }
  scene.grid.spread(std::move(body), kBodyDistanceLimit, [&](Cell to, Cell from, int step) {
    if (people.body_distance[to] != People::kFarAway) return false;
    people.body_distance[to] = static_cast<uint8_t>(step);
    people.body_metres[to] = people.body_metres[from];
    if (step == kFringe + 1) people.around_body.push_back(to);
    return true;
  });
}

}  // namespace

// A person is remembered whatever the depth now says, so that a bad depth frame cannot remove them. A poster is
// remembered only at its own distance, so that a hand in front of it is judged afresh.
std::optional<Verdict> PeopleFinder::recall(const Scene& scene, const Cells& cells) const {
  int count = 0;
  int levels = 0;
  for (const Cell cell : cells) {
    const Memory& before = memory_[cell];
    if (before.metres == 0 || (before.unwanted.leans_yes() && !scene.same_place(before.metres, scene.metres[cell]))) {
      continue;
    }
    ++count;
    levels += before.unwanted.level();
  }
  if (4 * static_cast<size_t>(count) < cells.size() || count == 0) return std::nullopt;
  return Verdict::at_level((levels + count / 2) / count);
}

void PeopleFinder::judge(const Scene& scene, const DepthRange& range, const People& people, Surface& surface) const {
  const std::optional<Verdict> before = recall(scene, surface.cells);
  // A borderline case goes the way it went before.
  float habit = 0;
  if (before) habit = before->leans_yes() ? 1 : -1;
  const float noise = scene.noise(surface.metres);
  Shape shape = measure(scene, people, surface);
  const bool has_surround = 8 * shape.surround.size() > shape.outline;

  const bool in_range = range.contains(surface.metres, -habit * (0.03F + noise / 2));
  const bool flat = has_surround ? noise < kHopelessNoise && lies_flat(shape, noise, 1 + habit / 4) : habit > 0;
  const bool unwanted = !in_range || flat;
  surface.unwanted = before ? before->after(unwanted) : Verdict(unwanted);
  if (unwanted || surface.unwanted.strength() > 0) {
    surface.kind = in_range ? Surface::Kind::flat : Surface::Kind::out_of_range;
    return;
  }
  // The network's soft edge overlaps the room in slivers, which are nobody.
  const bool sliver = 4 * surface.cells.size() < 3 * shape.outline;
  const float area = scene.square_metres(surface.cells.size(), surface.metres);
  // With nothing to stand off, it is a person before a far background, unless it is the wall seen through their arms.
  const bool in_the_open = area >= kHeadSquareMetres && 4 * shape.hidden < shape.outline;
  if (!sliver && (has_surround ? area >= kHandSquareMetres : in_the_open)) surface.kind = Surface::Kind::person;
}

People PeopleFinder::find(const Scene& scene, const DepthRange& range) {
  if (memory_.empty()) memory_ = scene.grid.map<Memory>();
  People people;
  find_surfaces(scene, people);
  for (Surface& surface : people.surfaces) {
    if (surface.cells.size() >= kLeastCells) judge(scene, range, people, surface);
  }
  std::ranges::fill(memory_, Memory{});
  for (const Surface& surface : people.surfaces) {
    if (surface.kind == Surface::Kind::scrap) continue;
    for (const Cell cell : surface.cells) memory_[cell] = {scene.metres[cell], surface.unwanted};
  }
  measure_body_distance(scene, people);
  return people;
}

}  // namespace stagekey
