#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string_view>

#include "matte/depth/people.h"

namespace stagekey {

// Why a frame's depth cannot be used.
enum class DepthFault : uint8_t { none, missing, blank, frozen, mismatched, one_layer };

// Warns of each spell of a fault once.
class FaultReporter {
 public:
  void report(int64_t frame, DepthFault fault, std::string_view outcome);

 private:
  std::map<DepthFault, int64_t> last_frames_;
};

// Whether almost none of the depth is known.
bool is_blank(const Scene& scene);

// Notices depth that repeats itself while the people in the picture move.
class FreezeDetector {
 public:
  bool is_frozen(const Scene& scene);

 private:
  CellMap<float> metres_;
  CellMask alpha_;
};

// Depth that is late or shifted shows a person beside themselves: their outline has a ghost on one side, and covers
// bare wall on the other. A prop gives only the first, and a poster only the second. Returns the share of the outline
// that has both. Cells that are `explained` by earlier frames are not counted.
float outline_mismatch(const Scene& scene, const People& people, const std::function<bool(Cell)>& explained);

// Whether the depth has the edges of real things where the picture has none, as if it came from another shot.
bool shows_another_view(const Scene& scene, ImageView colour);

}  // namespace stagekey
