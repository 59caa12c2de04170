#pragma once

#include "matte/depth/scene.h"

namespace stagekey {

// Where the network's matte has lately come and gone. Depth that lags the picture is wrong in just those places.
class MatteHistory {
 public:
  // Call it once the frame has been dealt with. Until the first call, the matte counts as having always been as it is.
  void record(const Grid& grid, const CellMask& alpha) {
    if (masks_.empty()) {
      masks_ = grid.map<uint8_t>();
      for (size_t cell = 0; cell < masks_.size(); ++cell) masks_[cell] = alpha[cell] > 127 ? kAllFrames : 0;
    }
    for (size_t cell = 0; cell < masks_.size(); ++cell) masks_[cell] = 2 * masks_[cell] + alpha[cell] / 128;
  }

  bool is_first_frame() const { return masks_.empty(); }
  bool was_just_covered(Cell cell) const { return !masks_.empty() && masks_[cell] % 2 == 1; }
  bool was_lately_covered(Cell cell) const { return !masks_.empty() && masks_[cell] != 0; }
  bool was_lately_bare(Cell cell) const { return !masks_.empty() && masks_[cell] != kAllFrames; }

 private:
  static constexpr uint8_t kAllFrames = 0xFF;
  CellMask masks_;  // A bit for each of the last eight frames.
};

}  // namespace stagekey
