#include "matte/depth/props.h"

#include <utility>

namespace stagekey {
namespace {

constexpr size_t kLeastCells = 8;
// From the visible half of a phone to a placard. Doors and whiteboards are larger.
constexpr float kLeastSquareMetres = 0.0015F;
constexpr float kMostSquareMetres = 0.8F;
// Things nearer to each other than this are touching, as far as depth can tell.
constexpr float kTouchMetres = 0.1F;
// A box can hide the arms that carry it, but what is held is never far behind the hand.
constexpr float kArmMetres = 0.6F;
constexpr float kBehindMetres = 0.06F;
// Things nearer in depth than this may be parts of one body or one piece of furniture.
constexpr float kNearbyMetres = 0.45F;
constexpr int kHoleCells = 4;
constexpr int kLargeHoleCells = 24;
constexpr int kSceneryFrames = 8;
// Long enough to throw something and catch it.
constexpr int kLooseFrames = 30;

// A thing is numbered by the cell that it was traced from, and by this once it is found to be held.
constexpr int32_t kHeld = -2;

// What lies round a thing, in sides of cells.
struct Outline {
  int body = 0;
  int grip = 0;  // Of those, at a depth where the body could be holding it.
  int behind_body = 0;
  int free = 0;
  int blocked = 0;
  int resting = 0;  // Of those, just underneath it.
  int frame = 0;
  int frame_bottom = 0;
  int unknown = 0;
  float behind_person = 0;  // How far it is behind the person it touches.

  int open() const { return free + blocked + frame + unknown; }
};

template <class Test>
bool mostly(const Cells& cells, const Test& test) {
  return 3 * static_cast<size_t>(std::ranges::count_if(cells, test)) > 2 * cells.size();
}

bool is_loose_matter(const Scene& scene, const People& people, Cell cell) {
  return scene.solid[cell] != 0 && people.body_distance[cell] > kFringe && !scene.sure(cell);
}

float touch_gap(const Scene& scene, float metres) { return std::max(kTouchMetres, scene.surface_step(metres)); }

bool within_grip(const Scene& scene, const People& people, Cell cell) {
  const float behind = scene.metres[cell] - people.body_metres[cell];
  return behind > -kArmMetres && behind < kBehindMetres + 2 * scene.noise(scene.metres[cell]);
}

// Everything that touches `seed`, across small holes in the depth but never by way of a person.
Cells trace_thing(const Scene& scene, const People& people, Cell seed, CellMap<int32_t>& thing_of) {
  Cells cells{seed};
  thing_of[seed] = seed;
  for (size_t next = 0; next < cells.size(); ++next) {
    const Cell from = cells[next];
    const float gap = touch_gap(scene, scene.metres[from]);
    for (const int side : scene.grid.sides()) {
      if (thing_of[from + side] >= 0) continue;
      const Cell to = scene.grid.probe(from, side, 1, kHoleCells + 1, [&](Cell at) { return scene.known(at); });
      if (thing_of[to] >= 0 || !is_loose_matter(scene, people, to)) continue;
      if (std::abs(scene.metres[to] - scene.metres[from]) > gap) continue;
      thing_of[to] = seed;
      cells.push_back(to);
    }
  }
  return cells;
}

void look_beyond(const Scene& scene, Cell cell, int side, Cell beyond, Outline& outline) {
  const bool downwards = side == scene.grid.stride();
  const float metres = scene.metres[cell];
  const float behind = scene.metres[beyond] - metres;
  if (scene.grid.on_rim(beyond)) {
    ++outline.frame;
    outline.frame_bottom += downwards ? 1 : 0;
  } else if (!scene.known(beyond)) {
    ++outline.unknown;
  } else if (behind > kTouchMetres + 2 * scene.noise(metres)) {
    ++outline.free;
  } else {
    ++outline.blocked;
    outline.resting += downwards && behind > -kNearbyMetres ? 1 : 0;
  }
}

Outline trace_outline(const Scene& scene, const People& people, const CellMap<int32_t>& thing_of, const Cells& cells,
                      float metres) {
  Outline outline;
  const int32_t own = thing_of[cells.front()];
  for (const Cell cell : cells) {
    for (const int side : scene.grid.sides()) {
      if (thing_of[cell + side] == own) continue;
      const Cell beyond =
          scene.grid.probe(cell, side, kFringe + 1, 5 * kFringe, [&](Cell at) { return scene.known(at); });
      if (people.body_distance[cell + side] <= kFringe) {
        ++outline.body;
        const bool grips = within_grip(scene, people, cell);
        outline.grip += grips ? 1 : 0;
        outline.behind_body += !grips && scene.metres[cell] > people.body_metres[cell] ? 1 : 0;
        if (people.is(Surface::Kind::person, beyond))
          outline.behind_person = metres - people.surface_at(beyond)->metres;
      } else if (thing_of[beyond] != own && thing_of[beyond] != kHeld && people.body_distance[beyond] > kFringe) {
        look_beyond(scene, cell, side, beyond, outline);
      }
    }
  }
  return outline;
}

// Nothing but a person could be holding it up. A prop that is already held gets the benefit of the doubt.
bool hangs_free(const Outline& outline, bool already_held) {
  const int all = outline.body + outline.open();
  if (already_held) return 4 * outline.blocked <= all && 5 * outline.frame <= 2 * all;
  // What runs off the bottom of the frame may stand on the floor, unless it is carried well across the body.
  const bool may_stand =
      outline.frame_bottom > 0 && (outline.frame_bottom > outline.grip || outline.behind_person > -kBehindMetres);
  return !may_stand && 8 * outline.blocked <= outline.open() && outline.resting < kFringe &&
         3 * outline.free + outline.frame >= outline.open() && 4 * outline.frame <= all;
}

// Depth edges stray, and see a little of the hair that the network leaves soft. Neither is a prop.
bool stands_out(const Scene& scene, const People& people, const Cells& cells, float metres) {
  int farthest = 0;
  size_t alpha = 0;
  for (const Cell cell : cells) {
    farthest = std::max<int>(farthest, people.body_distance[cell]);
    alpha += scene.alpha[cell];
  }
  return alpha < 150 * cells.size() &&
         static_cast<float>(farthest - kFringe) >= std::max<float>(kFringe, scene.cells_across(0.03F, metres));
}

bool is_taken_up(const Scene& scene, const People& people, const Cells& cells, float metres, const Outline& outline) {
  if (outline.grip < kFringe || scene.square_metres(cells.size(), metres) < kLeastSquareMetres) return false;
  const bool against_body = 3 * outline.body > outline.open();
  // A chair's back shows along a good length of the body, and behind it.
  if (against_body &&
      (outline.behind_body > outline.grip || outline.behind_person > kTouchMetres + scene.noise(metres))) {
    return false;
  }
  const bool enclosed = outline.body > 8 * outline.open();
  return enclosed || stands_out(scene, people, cells, metres);
}

// Late depth still shows a person where they have just been, and the room where they have just arrived.
bool is_ghost(const Evidence& evidence, const Cells& cells) {
  const auto& [scene, people, history, trusts_edges] = evidence;
  if (!mostly(cells, [&](Cell cell) { return evidence.history.was_lately_covered(cell); })) return false;
  size_t arrivals = 0;
  for (Cell cell = scene.grid.first(); cell < scene.grid.end(); ++cell) {
    if (!scene.sure(cell) || people.body_distance[cell] <= 1 || !history.was_lately_bare(cell)) continue;
    arrivals += scene.solid[cell] != 0 && !people.is(Surface::Kind::person, cell) ? 1 : 0;
  }
  return 8 * arrivals > cells.size();
}

// Adds the part of each prop that lies in a person's fringe.
Cells grow_into_fringe(const Scene& scene, const People& people, Cells cells, CellMask& strength) {
  return scene.grid.spread(std::move(cells), kFringe + 1, [&](Cell to, Cell from, int) {
    if (strength[to] != 0 || people.body_distance[to] == 0 || !scene.known(to) || !scene.same_surface(from, to))
      return false;
    strength[to] = strength[from];
    return true;
  });
}

// Adds the holes that the sensor left in a prop, and the seam where the network dropped some of the body behind it.
void close_gaps(const Scene& scene, const People& people, Cells cells, CellMask& strength) {
  const Grid& grid = scene.grid;
  const CellMask props = strength;
  const auto is_body = [&](Cell cell) { return people.body_distance[cell] == 0; };
  const auto is_room = [&](Cell cell) {
    return scene.solid[cell] != 0 &&
           (people.body_distance[cell] > kFringe || scene.metres[cell] > people.body_metres[cell] + kNearbyMetres);
  };
  const auto is_gap = [&](Cell cell) {
    int prop_walls = 0;
    int walls = 0;
    for (const int side : {1, grid.stride()}) {
      const auto ends_gap = [&](Cell at) { return props[at] != 0 || is_body(at) || is_room(at); };
      const std::array ends{grid.probe(cell, -side, 1, kLargeHoleCells, ends_gap),
                            grid.probe(cell, side, 1, kLargeHoleCells, ends_gap)};
      const auto of_prop = std::ranges::count_if(ends, [&](Cell end) { return props[end] != 0; });
      const auto of_body = std::ranges::count_if(ends, is_body);
      if (of_prop == 1 && of_body == 1 && ends[1] - ends[0] <= (kFringe + 2) * side) return true;
      prop_walls += static_cast<int>(of_prop);
      walls += static_cast<int>(of_prop + of_body);
    }
    return prop_walls >= 2 && walls >= 3;
  };
  CellMask tried = props;
  grid.spread(std::move(cells), kLargeHoleCells, [&](Cell to, Cell from, int) {
    if (std::exchange(tried[to], 1) != 0 || is_body(to) || is_room(to) || !is_gap(to)) return false;
    strength[to] = strength[from];
    return true;
  });
}

}  // namespace

bool PropFinder::is_scenery(const Scene& scene, Cell cell) const {
  return scenery_[cell].frames >= kSceneryFrames && scene.same_place(scenery_[cell].metres, scene.metres[cell]);
}

bool PropFinder::explains(const Scene& scene, Cell cell) const {
  return !scenery_.empty() && (is_scenery(scene, cell) || scene.same_place(scene.metres[cell], prop_metres_[cell]));
}

PropFinder::Prop* PropFinder::earlier(const Prop& prop) {
  constexpr int kMotionCells = 8;
  const cv::Rect reach =
      prop.bounds - cv::Point(kMotionCells, kMotionCells) + cv::Size(2 * kMotionCells, 2 * kMotionCells);
  Prop* best = nullptr;
  for (Prop& other : props_) {
    const bool alike =
        std::abs(other.metres - prop.metres) < 2 * kTouchMetres && prop.cells.size() < 3 * other.cells.size();
    if (!alike || (other.bounds & reach).empty()) continue;
    if (best == nullptr || other.held.level() > best->held.level()) best = &other;
  }
  return best;
}

void PropFinder::judge(const Evidence& evidence, const CellMap<int32_t>& thing_of, Prop& prop) {
  const Scene& scene = evidence.scene;
  const People& people = evidence.people;
  prop.bounds = scene.grid.bounds(prop.cells);
  const Outline outline = trace_outline(scene, people, thing_of, prop.cells, prop.metres);
  Prop* before = earlier(prop);
  const bool already_held = before != nullptr && before->held.leans_yes();
  if (!hangs_free(outline, already_held)) return;
  if (already_held) {
    prop.frames_loose = outline.grip > 0 ? 0 : before->frames_loose + 1;
    if (prop.frames_loose > kLooseFrames) return;
  } else if (!evidence.trusts_edges || !is_taken_up(scene, people, prop.cells, prop.metres, outline) ||
             mostly(prop.cells, [&](Cell cell) { return is_scenery(scene, cell); }) || is_ghost(evidence, prop.cells)) {
    return;
  }
  if (before != nullptr) {
    before->followed = true;
    prop.held = before->held.after(true);
  } else {
    // A still has no time for a prop to prove itself, and one that the network had a frame ago must not blink.
    const bool at_once = evidence.history.is_first_frame() ||
                         mostly(prop.cells, [&](Cell cell) { return evidence.history.was_just_covered(cell); });
    prop.held = at_once ? Verdict(true) : Verdict().after(true);
  }
}

// A prop that was put down, or that the depth lost among other things, fades from where it still is.
void PropFinder::keep_fading_props(const Scene& scene, std::vector<Prop>& props) const {
  for (Prop prop : props_) {
    if (prop.followed) continue;
    prop.held = prop.held.after(false);
    std::erase_if(prop.cells, [&](Cell cell) { return !scene.same_place(prop_metres_[cell], scene.metres[cell]); });
    if (prop.held.level() > 0 && prop.cells.size() >= kLeastCells) props.push_back(std::move(prop));
  }
}

void PropFinder::remember(const Scene& scene, const People& people, const CellMask& strength) {
  std::ranges::fill(prop_metres_, 0.0F);
  for (const Prop& prop : props_) {
    for (const Cell cell : prop.cells) prop_metres_[cell] = scene.metres[cell];
  }
  for (Cell cell = scene.grid.first(); cell < scene.grid.end(); ++cell) {
    if (!is_loose_matter(scene, people, cell) || strength[cell] != 0) continue;
    Scenery& scenery = scenery_[cell];
    if (scene.same_place(scenery.metres, scene.metres[cell])) {
      scenery.frames = std::min(scenery.frames + 1, kSceneryFrames);
    } else {
      scenery = {scene.metres[cell], 1};
    }
  }
}

CellMask PropFinder::find(const Evidence& evidence, const DepthRange& range) {
  const Scene& scene = evidence.scene;
  const People& people = evidence.people;
  const Grid& grid = scene.grid;
  if (scenery_.empty()) {
    scenery_ = grid.map<Scenery>();
    prop_metres_ = grid.map<float>();
  }
  Cells seeds;
  std::ranges::copy_if(people.around_body, std::back_inserter(seeds),
                       [&](Cell cell) { return within_grip(scene, people, cell); });
  for (const Prop& prop : props_) {
    std::ranges::copy_if(prop.cells, std::back_inserter(seeds),
                         [&](Cell cell) { return std::abs(scene.metres[cell] - prop.metres) < 2 * kTouchMetres; });
  }

  std::vector<Prop> props;
  CellMap<int32_t> thing_of = grid.map<int32_t>(-1);
  for (const Cell seed : seeds) {
    if (thing_of[seed] >= 0 || !is_loose_matter(scene, people, seed)) continue;
    Prop prop{.cells = trace_thing(scene, people, seed, thing_of)};
    prop.metres = scene.median_metres(prop.cells);
    const bool fits =
        prop.cells.size() >= kLeastCells && scene.square_metres(prop.cells.size(), prop.metres) <= kMostSquareMetres;
    if (fits && range.contains(prop.metres)) props.push_back(std::move(prop));
  }
  // Nearest first, since one prop may hide part of another, or of the body that the network dropped with it.
  std::ranges::sort(props, {}, &Prop::metres);
  for (Prop& prop : props) {
    judge(evidence, thing_of, prop);
    if (prop.held.level() == 0) continue;
    for (const Cell cell : prop.cells) thing_of[cell] = kHeld;
  }
  std::erase_if(props, [](const Prop& prop) { return prop.held.level() == 0; });
  keep_fading_props(scene, props);
  props_ = std::move(props);

  CellMask strength = grid.map<uint8_t>();
  Cells shown;
  for (const Prop& prop : props_) {
    if (prop.held.strength() == 0) continue;
    for (const Cell cell : prop.cells) strength[cell] = std::max(strength[cell], prop.held.strength());
    shown.insert(shown.end(), prop.cells.begin(), prop.cells.end());
  }
  close_gaps(scene, people, grow_into_fringe(scene, people, std::move(shown), strength), strength);
  remember(scene, people, strength);
  return strength;
}

}  // namespace stagekey
