#pragma once

#include <cmath>

#include "frame/frame.h"
#include "matte/depth/grid.h"

namespace stagekey {

// How far a depth camera's edges stray from the picture's, in cells.
constexpr int kFringe = 3;

// One frame's depth and colour matte on the grid, with what the depth can resolve.
class Scene {
 public:
  Scene(const Grid& cell_grid, const DepthMap& depth, const Lens& lens, CellMask matte);

  const Grid& grid;
  CellMap<float> metres;  // Zero where unknown.
  CellMask alpha;
  // Known, and on a surface rather than on the slope that sensors draw between two surfaces.
  CellMask solid;

  bool known(Cell cell) const { return metres[cell] > 0; }
  // The network sees something here, or is sure of it.
  bool seen(Cell cell) const { return alpha[cell] >= 26; }
  bool sure(Cell cell) const { return alpha[cell] >= 230; }

  // Standard deviation of depth at a distance, counting the slow waves of stereo cameras.
  float noise(float distance) const { return wave_noise_ * distance * distance; }
  // The greatest step from one cell to the next within a surface.
  float surface_step(float distance) const {
    return 0.015F + distance * (2.5F * cell_angle_ + 4 * cell_noise_ * distance);
  }
  bool same_surface(Cell a, Cell b) const { return std::abs(metres[a] - metres[b]) < surface_step(metres[a]); }
  // Whether two measurements could be of one thing that has barely moved.
  bool same_place(float a, float b) const { return std::abs(a - b) < 0.04F + 3 * noise(a); }

  float cells_across(float length, float distance) const { return length / (cell_angle_ * distance); }
  float square_metres(size_t cells, float distance) const {
    return static_cast<float>(cells) * cell_angle_ * cell_angle_ * distance * distance;
  }
  float median_metres(std::span<const Cell> cells) const;

 private:
  float measure_noise(int spacing) const;

  float cell_angle_;
  // Stereo noise is even in inverse depth, and so are these.
  float cell_noise_;
  float wave_noise_;
};

// The mean alpha of each cell of an rgba8 or rgba16 matte.
CellMask sample_alpha(const Grid& grid, ImageView rgba);

}  // namespace stagekey
