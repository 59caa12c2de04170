#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "engine/cpu/program.h"

namespace stagekey::cpu {

// Kernels may read, and direct convolutions write, up to this many pixels past the end of a plane.
constexpr int kSparePixels = 64;

// Where a slot lies, for one working size.
struct Buffer {
  float* data = nullptr;
  Size size;
  int pixel_stride = 0;  // Strides count floats.
  ptrdiff_t row_stride = 0;
  ptrdiff_t plane_stride = 0;

  float* plane(int index) const { return data + index * plane_stride; }
};

// All of a stream's features in one block, where slots that are never needed at once share memory.
class Arena {
 public:
  Arena(const Program& program, Size working, bool keeps_features);

  const Buffer& operator[](SlotId slot) const { return buffers_[slot]; }
  float* start_of(const Plane& plane) const {
    return buffers_[plane.slot].plane(plane.channel / lanes_) + plane.channel % lanes_;
  }

 private:
  int lanes_;
  std::vector<Buffer> buffers_;
  std::shared_ptr<void> memory_;
};

// At least `floats`, and an odd number of cache lines, so that rows this far apart do not compete for cache sets.
constexpr ptrdiff_t odd_lines(ptrdiff_t floats) { return (((floats + 15) / 16) | 1) * 16; }

}  // namespace stagekey::cpu
