#include "matte/depth/removal.h"

#include <utility>

namespace stagekey {
namespace {

using Kind = Surface::Kind;

// How far hair and fingers reach beyond the body that a depth camera sees.
constexpr float kHairMetres = 0.08F;
// Half the width of the thickest limb that it can miss, or lose against the furniture that the limb rests on.
constexpr float kLimbMetres = 0.06F;
constexpr float kBehindBodyMetres = 0.2F;
constexpr int kHoleCells = 8;
constexpr int kHazeCells = 6;

class Planner {
 public:
  Planner(const Evidence& evidence, const Removal& before)
      : evidence_(evidence),
        before_(before),
        scene_(evidence.scene),
        grid_(scene_.grid),
        people_(evidence.people),
        removal_{grid_.map<uint8_t>(), grid_.map<uint8_t>()} {}

  Removal plan() && {
    CellMask unvisited = grid_.map<uint8_t>(1);
    for (const Surface& surface : people_.surfaces) {
      if (surface.unwanted.strength() == 0 || std::exchange(unvisited[surface.cells.front()], 0) == 0) continue;
      const Cells blob = grid_.spread({surface.cells.front()}, Grid::kEverywhere, [&](Cell to, Cell /*from*/, int) {
        return scene_.seen(to) && std::exchange(unvisited[to], 0) != 0;
      });
      if (std::ranges::none_of(blob, [&](Cell cell) { return people_.is(Kind::person, cell); })) remove_whole(blob);
    }
    cut_from_people();
    remove_haze();
    return std::move(removal_);
  }

 private:
  uint8_t unwanted(Cell cell) const {
    const Surface* surface = people_.surface_at(cell);
    return surface == nullptr ? 0 : surface->unwanted.strength();
  }

  // A hand on a desk or round a box is flat too, and something may hide the arm that joins it to its owner.
  bool could_be_hand(const Cells& cells) const {
    constexpr float kArmMetres = 0.5F;
    const float metres = scene_.median_metres(cells);
    if (scene_.square_metres(cells.size(), metres) > 0.04F) return false;
    const int arm = static_cast<int>(scene_.cells_across(kArmMetres, metres));
    const cv::Rect reach = grid_.bounds(cells) - cv::Point(arm, arm) + cv::Size(2 * arm, 2 * arm);
    return std::ranges::any_of(people_.surfaces, [&](const Surface& other) {
      return other.kind == Kind::person && std::abs(other.metres - metres) < kArmMetres &&
             !(grid_.bounds(other.cells) & reach).empty();
    });
  }

  // A patch of the matte with nobody in it goes as one, if depth has seen enough of it.
  void remove_whole(const Cells& blob) {
    Cells condemned;
    size_t total = 0;
    for (const Cell cell : blob) {
      if (unwanted(cell) == 0) continue;
      condemned.push_back(cell);
      total += unwanted(cell);
    }
    const size_t still_unseen =
        std::ranges::count_if(blob, [&](Cell cell) { return !scene_.known(cell) && before_.covers(cell); });
    if (5 * (condemned.size() + still_unseen) < 2 * blob.size()) return;
    if (people_.is(Kind::flat, condemned.front()) && could_be_hand(condemned)) return;
    for (const Cell cell : blob) removal_.strength[cell] = static_cast<uint8_t>(total / condemned.size());
  }

  bool within_hair(Cell cell) const {
    const int distance = people_.body_distance[cell];
    return distance != People::kFarAway &&
           (distance <= kFringe ||
            static_cast<float>(distance) <= scene_.cells_across(kHairMetres, people_.body_metres[cell]));
  }

  bool is_clear_of_body(Cell cell) const {
    if (within_hair(cell)) return false;
    const bool could_be_limb =
        evidence_.history.was_lately_bare(cell) || scene_.metres[cell] < people_.body_metres[cell] + kBehindBodyMetres;
    if (could_be_limb && people_.is(Kind::flat, cell)) return false;
    const int radius = std::max(kFringe, static_cast<int>(scene_.cells_across(kLimbMetres, scene_.metres[cell])));
    return std::ranges::all_of(grid_.sides(), [&](int side) {
      const Cell end = grid_.probe(cell, side, 1, radius, [&](Cell at) { return !scene_.seen(at); });
      return scene_.seen(end) || grid_.on_rim(end);
    });
  }

  void cut_from_people() {
    CellMask& cut = removal_.beside_person;
    Cells cells;
    for (const Surface& surface : people_.surfaces) {
      if (surface.unwanted.strength() == 0 || removal_.strength[surface.cells.front()] != 0) continue;
      for (const Cell cell : surface.cells) {
        const bool stays_removed = before_.covers(cell) && !within_hair(cell);
        if (!stays_removed && !(evidence_.trusts_edges && is_clear_of_body(cell))) continue;
        cut[cell] = surface.unwanted.strength();
        cells.push_back(cell);
      }
    }
    const auto take = [&](Cell to, Cell from) {
      if (cut[to] != 0 || people_.is(Kind::person, to)) return false;
      cut[to] = cut[from];
      return true;
    };
    // First the rest of the unwanted surface, then its holes and soft edge, then back up to the person.
    cells = grid_.spread(std::move(cells), Grid::kEverywhere, [&](Cell to, Cell from, int) {
      return unwanted(to) != 0 && !within_hair(to) && take(to, from);
    });
    cells = grid_.spread(std::move(cells), kHoleCells,
                         [&](Cell to, Cell from, int) { return !within_hair(to) && take(to, from); });
    cells = grid_.spread(std::move(cells), Grid::kEverywhere, [&](Cell to, Cell from, int step) {
      const bool inwards = step <= kFringe || people_.body_distance[to] < people_.body_distance[from];
      return inwards && within_hair(to) && !is_hole_in_body(to) && take(to, from);
    });
    for (const Cell cell : cells) {
      if (!scene_.seen(cell)) cut[cell] = 0;
      removal_.strength[cell] = std::max(removal_.strength[cell], cut[cell]);
    }
  }

  bool is_hole_in_body(Cell cell) const {
    if (scene_.known(cell)) return false;
    return std::ranges::count_if(grid_.sides(), [&](int side) {
             const Cell end = grid_.probe(cell, side, 1, kHoleCells, [&](Cell at) { return scene_.known(at); });
             return people_.is(Kind::person, end);
           }) >= 3;
  }

  // Faint alpha goes too, unless it is near something that stays.
  void remove_haze() {
    CellMask stays = grid_.map<uint8_t>();
    for (Cell cell = grid_.first(); cell < grid_.end(); ++cell) {
      stays[cell] = scene_.seen(cell) ? 255 - removal_.strength[cell] : 0;
    }
    const CellMask spared = grid_.dilated(stays, kHazeCells);
    const CellMask touched = grid_.dilated(scene_.alpha, 1);
    const CellMask rim = grid_.dilated(removal_.strength, 2);
    const CellMask beside_stays = grid_.dilated(stays, 1);
    for (Cell cell = grid_.first(); cell < grid_.end(); ++cell) {
      if (scene_.seen(cell) || (touched[cell] | rim[cell]) == 0) continue;
      removal_.strength[cell] = std::max<int>(255 - spared[cell], rim[cell] - beside_stays[cell]);
    }
  }

  const Evidence& evidence_;
  const Removal& before_;
  const Scene& scene_;
  const Grid& grid_;
  const People& people_;
  Removal removal_;
};

}  // namespace

Removal plan_removal(const Evidence& evidence, const Removal& before) { return Planner(evidence, before).plan(); }

}  // namespace stagekey
