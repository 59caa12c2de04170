#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opencv2/core.hpp>
#include <span>
#include <vector>

#include "base/size.h"

namespace stagekey {

// Depth decisions are made on a coarse grid over the frame. A cell is an index into a CellMap, which has a rim of one
// cell all round so that every real cell has neighbours.
using Cell = int32_t;
using Cells = std::vector<Cell>;
template <class T>
using CellMap = std::vector<T>;
using CellMask = CellMap<uint8_t>;

class Grid {
 public:
  Grid() = default;
  // The grid for a frame: 320 cells along the longer side, about as fine as a depth camera's edges are true.
  explicit Grid(Size frame);

  Size size() const { return size_; }
  int stride() const { return size_.width + 2; }
  Cell cell(int x, int y) const { return (y + 1) * stride() + x + 1; }
  cv::Point position(Cell cell) const { return {cell % stride() - 1, cell / stride() - 1}; }
  // All real cells lie from first() to before end(), with the rim's sides among them.
  Cell first() const { return cell(0, 0); }
  Cell end() const { return cell(0, size_.height) - 2; }
  bool on_rim(Cell cell) const { return rim_[cell] != 0; }
  // Left, right, up and down.
  std::array<int, 4> sides() const { return {-1, 1, -stride(), stride()}; }

  template <class T>
  CellMap<T> map(T value = {}) const {
    return CellMap<T>(rim_.size(), value);
  }

  // The real cells of a map, sharing its memory.
  template <class T>
  cv::Mat_<T> matrix(const CellMap<T>& map) const {
    return {size_.height, size_.width, const_cast<T*>(&map[first()]), stride() * sizeof(T)};
  }

  template <class Test>
  Cells cells_where(const Test& test) const {
    Cells found;
    for (int y = 0; y < size_.height; ++y) {
      for (Cell at = cell(0, y), end = at + size_.width; at < end; ++at) {
        if (test(at)) found.push_back(at);
      }
    }
    return found;
  }

  // The greatest, or least, value within `radius` cells.
  CellMask dilated(const CellMask& mask, int radius) const;
  CellMask eroded(const CellMask& mask, int radius) const;

  cv::Rect bounds(std::span<const Cell> cells) const;

  // Grows `cells` outwards by up to `steps` rings, in a rough circle, and returns them all. `claim(to, from, step)`
  // says whether a cell joins, and must not say so twice.
  template <class Claim>
  Cells spread(Cells cells, int steps, const Claim& claim) const {
    const int down = stride();
    const std::array<int, 8> around{-1, 1, -down, down, -down - 1, -down + 1, down - 1, down + 1};
    size_t next = 0;
    for (int step = 1; step <= steps && next < cells.size(); ++step) {
      const std::span offsets(around.data(), step % 2 == 0 ? 8 : 4);
      for (const size_t ring_end = cells.size(); next < ring_end; ++next) {
        const Cell from = cells[next];
        for (const int offset : offsets) {
          if (!on_rim(from + offset) && claim(from + offset, from, step)) cells.push_back(from + offset);
        }
      }
    }
    return cells;
  }

  // As far as spread() can go.
  static constexpr int kEverywhere = 1 << 20;

  // The first cell in a direction, `nearest` to `farthest` cells away, that passes the test or is on the rim.
  // Otherwise the farthest.
  template <class Test>
  Cell probe(Cell from, int side, int nearest, int farthest, const Test& test) const {
    for (int distance = 1; distance <= farthest; ++distance) {
      from += side;
      if (on_rim(from) || (distance >= nearest && test(from))) break;
    }
    return from;
  }

 private:
  Size size_;
  CellMask rim_;
};

}  // namespace stagekey
