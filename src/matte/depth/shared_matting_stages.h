#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "matte/depth/shared_matting.h"

// Shared Matting's working memory and its stages. Each SIMD lane takes one pixel of a short run in a row: a block.
// Only the blocks near unknown pixels get a slot in the float planes. Slots follow raster order, so a block's left and
// right neighbours lie beside it and a window can be read with plain unaligned loads.
namespace stagekey::shared_matting {

constexpr int kBlock = 8;
constexpr int kRays = 4;
constexpr int kTurns = 18;  // How many ways a pixel's cross of rays can be turned.
constexpr int kMarginRows = 10;
constexpr int kMarginBlocks = 2;

// A packed pixel has red, green and blue in its low bytes, and one of these above them, or none if it is ignored.
constexpr int32_t kColourBits = 0xFFFFFF;
constexpr int32_t kForegroundBit = 1 << 24;
constexpr int32_t kBackgroundBit = 1 << 25;
constexpr int32_t kUnknownBit = 1 << 26;
constexpr int32_t kOutsideBit = 1 << 27;

// Colours run from 0 to 255, and take three planes each.
enum Plane : uint8_t {
  // The best pair of samples that gathering found.
  kPairBackground = 0,
  kPairContrast = 3,
  kPairInverseContrast = 6,  // 1 / squared length
  kPairForegroundVariance,
  kPairBackgroundVariance,
  // What refinement made of them, multiplied out for smoothing.
  kAlpha,
  kForegroundWeight,  // confidence * alpha
  kWeightedForeground,
  kBackgroundWeight = kWeightedForeground + 3,  // confidence * (1 - alpha)
  kWeightedBackground,
  kMixWeight = kWeightedBackground + 3,  // confidence * alpha * (1 - alpha)
  kWeightedContrast,
  kKnown,
  kPlaneCount,
};

struct Block {
  int x = 0;  // Of its first pixel.
  int y = 0;
};

struct RayStep {
  int dx = 0;
  int dy = 0;
  float distance = 0;
};

struct Neighbour {
  int dx = 0;
  int dy = 0;
  float gaussian = 0;
};

}  // namespace stagekey::shared_matting

namespace stagekey {

struct SharedMatting::Work {
  MattingReach reach;
  std::vector<shared_matting::Neighbour> expansion;  // Nearest first.
  std::vector<shared_matting::Neighbour> sharing;
  std::vector<shared_matting::Neighbour> smoothing;
  std::vector<std::vector<shared_matting::RayStep>> rays;  // Evenly spaced round the circle.

  Size size;
  int block_stride = 0;  // Blocks in a row, margins included.
  std::vector<int32_t> pixels;
  std::vector<uint8_t> has_unknown;  // For each block, and so is the next.
  std::vector<int32_t> slots;
  std::vector<float> planes;
  size_t plane_stride = 0;

  std::vector<shared_matting::Block> unknown_blocks;                  // By the trimap.
  std::vector<std::array<int32_t, shared_matting::kBlock>> expanded;  // Their pixels after expansion.
  std::vector<int> first_estimates;                                   // Where their results go.
  std::vector<shared_matting::Block> slotted_blocks;
  std::vector<Estimate> estimates;

  int stride() const { return block_stride * shared_matting::kBlock; }
  ptrdiff_t pixel_index(int x, int y) const {
    using namespace shared_matting;
    return ptrdiff_t{y + kMarginRows} * stride() + x + ptrdiff_t{kMarginBlocks} * kBlock;
  }
  size_t block_index(int x, int y) const { return static_cast<size_t>(pixel_index(x, y)) / shared_matting::kBlock; }
  int32_t* pixel(int x, int y) { return pixels.data() + pixel_index(x, y); }
  // A pixel's place in every plane.
  int32_t place(int x, int y) const {
    return slots[block_index(x, y)] * shared_matting::kBlock + (x & (shared_matting::kBlock - 1));
  }
};

namespace shared_matting {

using Work = SharedMatting::Work;

struct Stages {
  void (*pack)(const uint8_t* rgb, const uint8_t* labels, int count, int32_t* pixels);
  void (*expand)(Work& work, Block block, int32_t* expanded);
  void (*gather)(Work& work, Block block);
  void (*refine)(Work& work, Block block);
  void (*smooth)(Work& work, Block block, Estimate* estimates);  // Fills in all of the block's pixels.
};

// Compiled for the best instruction set of this machine.
Stages stages();

}  // namespace shared_matting
}  // namespace stagekey
