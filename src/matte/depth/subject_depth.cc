#include "matte/depth/subject_depth.h"

#include <utility>

#include "frame/opencv_view.h"

namespace stagekey {

void SubjectDepth::measure(const Scene& scene, const Cells& trusted) {
  CellMap<float> metres = scene.grid.map<float>();
  for (const Cell cell : trusted) {
    const float own = scene.metres[cell];
    const float step = scene.surface_step(own);
    float sum = own;
    float count = 1;
    for (const int side : scene.grid.sides()) {
      // Both sides or neither, so that a slope keeps its place.
      if (std::abs(scene.metres[cell + side] - own) > step || std::abs(scene.metres[cell - side] - own) > step)
        continue;
      sum += scene.metres[cell + side];
      ++count;
    }
    const float smooth = sum / count;
    const bool still = !metres_.empty() && std::abs(metres_[cell] - smooth) < 2 * scene.noise(own);
    metres[cell] = still ? (metres_[cell] + smooth) / 2 : smooth;
  }
  metres_ = std::move(metres);
  cells_ = trusted;
}

DepthMap SubjectDepth::cover(const Grid& grid, const CellMask& alpha) const {
  const CellMask wanted = grid.dilated(alpha, kFringe);
  CellMap<float> metres = metres_.empty() ? grid.map<float>() : metres_;
  grid.spread(cells_, Grid::kEverywhere, [&](Cell to, Cell from, int) {
    if (metres[to] != 0 || wanted[to] == 0) return false;
    metres[to] = metres[from];
    return true;
  });
  DepthMap depth{Image(grid.size(), PixelFormat::grey16)};
  grid.matrix(metres).convertTo(as_mat(depth.counts), CV_16U, 1 / depth.metres_per_count);
  return depth;
}

}  // namespace stagekey
