#include "matte/depth/shared_matting.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "base/error.h"
#include "matte/depth/shared_matting_stages.h"

namespace stagekey {
namespace {

using namespace shared_matting;

std::vector<Neighbour> disc(float radius) {
  // The radius is three widths of the Gaussian. This height makes its mean 1, the extra weight of a known pixel.
  constexpr float kSharpness = 9;
  const float variance = radius * radius / kSharpness;
  const int extent = static_cast<int>(radius);
  std::vector<Neighbour> neighbours;
  for (int dy = -extent; dy <= extent; ++dy) {
    for (int dx = -extent; dx <= extent; ++dx) {
      const auto squared = static_cast<float>(dx * dx + dy * dy);
      if (squared > radius * radius) continue;
      neighbours.push_back({dx, dy, kSharpness * std::exp(-squared / variance)});
    }
  }
  return neighbours;
}

std::vector<RayStep> ray(const MattingReach& reach, double angle) {
  std::vector<RayStep> steps;
  for (int step = reach.first_step, distance = step; distance <= reach.ray; distance += ++step) {
    steps.push_back({static_cast<int>(std::lround(distance * std::cos(angle))),
                     static_cast<int>(std::lround(distance * std::sin(angle))), static_cast<float>(distance)});
  }
  return steps;
}

bool is_unknown(int32_t pixel) { return (pixel & kUnknownBit) != 0; }

// Rows beyond the picture, and the margins of every row, repeat the nearest colour.
void pack_row(Work& work, const Stages& run, ImageView colour, ImageView labels, int y) {
  const int width = work.size.width;
  const int inside_y = std::clamp(y, 0, work.size.height - 1);
  const uint8_t* label_row = labels.row<uint8_t>(inside_y);
  int32_t* pixels = work.pixel(0, y);
  const int direct = colour.format == PixelFormat::rgb8 ? width / kBlock * kBlock : 0;
  run.pack(colour.row<uint8_t>(inside_y), label_row, direct, pixels);
  for (int x = direct; x < width; x += kBlock) {
    const int count = std::min(kBlock, width - x);
    std::array<uint8_t, size_t{3} * kBlock> rgb{};
    std::array<uint8_t, kBlock> label{};
    std::copy_n(label_row + x, count, label.begin());
    for (int i = 0; i < 3 * count; ++i) {
      rgb[i] = colour.format == PixelFormat::rgb8 ? colour.row<uint8_t>(inside_y)[3 * x + i]
                                                  : colour.row<uint16_t>(inside_y)[3 * x + i] >> 8;
    }
    run.pack(rgb.data(), label.data(), kBlock, pixels + x);
  }
  const auto outside = [](int32_t pixel) { return (pixel & kColourBits) | kOutsideBit; };
  int32_t* start = work.pixel(-kMarginBlocks * kBlock, y);
  std::fill(start, pixels, outside(pixels[0]));
  std::fill(pixels + width, start + work.stride(), outside(pixels[width - 1]));
  if (y != inside_y) std::transform(pixels, pixels + width, pixels, outside);
  for (int block = 0; block < work.block_stride; ++block) {
    int32_t bits = 0;
    for (int i = 0; i < kBlock; ++i) bits |= start[block * kBlock + i];
    work.has_unknown[work.block_index(0, y) - kMarginBlocks + block] = is_unknown(bits) ? 1 : 0;
  }
}

void list_blocks(const cv::Mat1b& flags, std::vector<Block>& blocks) {
  blocks.clear();
  for (int y = 0; y < flags.rows; ++y) {
    const uint8_t* row = flags[y];
    for (int x = 0; x < flags.cols; ++x) {
      if (row[x] != 0) blocks.push_back({(x - kMarginBlocks) * kBlock, y - kMarginRows});
    }
  }
}

// Also counts the block's unknown pixels, into the place after its own in first_estimates.
void expand_block(Work& work, const Stages& run, int index) {
  const Block block = work.unknown_blocks[index];
  run.expand(work, block, work.expanded[index].data());
  work.first_estimates[index + 1] = std::ranges::count_if(std::span(work.pixel(block.x, block.y), kBlock), is_unknown);
}

// Lists the unknown pixels with the alpha that expansion gave them, if any. Labels change only now, so none chain.
void apply_expansion(Work& work, int index) {
  const auto [x, y] = work.unknown_blocks[index];
  int32_t* pixels = work.pixel(x, y);
  Estimate* estimate = &work.estimates[work.first_estimates[index]];
  for (int lane = 0; lane < kBlock; ++lane) {
    if (!is_unknown(pixels[lane])) continue;
    pixels[lane] = work.expanded[index][lane];
    *estimate++ = {x + lane, y, (pixels[lane] & kForegroundBit) != 0 ? 1.0F : 0.0F, 1, {}};
  }
  work.has_unknown[work.block_index(x, y)] = std::ranges::any_of(work.expanded[index], is_unknown) ? 1 : 0;
}

void assign_slots(Work& work, const cv::Mat1b& has_unknown) {
  const int rows = std::max(work.reach.sharing, static_cast<int>(work.reach.smoothing));
  cv::Mat1b near_unknown;
  cv::dilate(has_unknown, near_unknown, cv::Mat1b::ones(2 * rows + 1, 3));
  list_blocks(near_unknown, work.slotted_blocks);
  int32_t slot = 0;
  for (const auto [x, y] : work.slotted_blocks) work.slots[work.block_index(x, y)] = slot++;
  // An odd number of cache lines keeps the planes from competing for the same cache sets.
  constexpr int kFloatsInLine = 16;
  work.plane_stride = static_cast<size_t>(divide_up(slot * kBlock, kFloatsInLine) | 1) * kFloatsInLine;
  work.planes.resize(std::max(work.planes.size(), work.plane_stride * kPlaneCount));
}

void smooth_block(Work& work, const Stages& run, int index) {
  const Block block = work.unknown_blocks[index];
  if (work.has_unknown[work.block_index(block.x, block.y)] == 0) return;
  std::array<Estimate, kBlock> smoothed;
  run.smooth(work, block, smoothed.data());
  for (int i = work.first_estimates[index]; i < work.first_estimates[index + 1]; ++i) {
    const int lane = work.estimates[i].x - block.x;
    if (is_unknown(work.expanded[index][lane])) work.estimates[i] = smoothed[lane];
  }
}

}  // namespace

SharedMatting::SharedMatting(Workers& workers, const MattingReach& reach)
    : workers_(workers), work_(std::make_unique<Work>()) {
  if (reach.expansion > kMarginRows || reach.sharing > kBlock || reach.smoothing > kBlock) {
    fail("Shared Matting expands by at most {} pixels, and shares and smooths over at most {}", kMarginRows, kBlock);
  }
  work_->reach = reach;
  work_->expansion = disc(static_cast<float>(reach.expansion));
  std::ranges::stable_sort(work_->expansion, {}, [](const Neighbour& at) { return at.dx * at.dx + at.dy * at.dy; });
  for (int turn = 0; turn < kRays * kTurns; ++turn) {
    work_->rays.push_back(ray(reach, 2 * std::numbers::pi * turn / (kRays * kTurns)));
  }
  work_->sharing = disc(static_cast<float>(reach.sharing));
  work_->smoothing = disc(reach.smoothing);
}

SharedMatting::~SharedMatting() = default;

std::span<const Estimate> SharedMatting::solve(ImageView colour, ImageView labels) {
  if (colour.size != labels.size) fail("a trimap must be the size of its picture");
  const Stages run = stages();
  Work& work = *work_;
  work.size = colour.size;
  work.block_stride = divide_up(colour.size.width, kBlock) + 2 * kMarginBlocks;
  const int rows = colour.size.height + 2 * kMarginRows;
  const size_t blocks = std::max(work.slots.size(), Size{work.block_stride, rows}.area());
  work.pixels.resize(blocks * kBlock);
  work.has_unknown.resize(blocks);
  work.slots.resize(blocks);
  const cv::Mat1b has_unknown(rows, work.block_stride, work.has_unknown.data());

  constexpr int kBatch = 32;
  const auto each = [&](size_t count, const auto& body) {
    workers_.run(divide_up(static_cast<int>(count), kBatch), [&](int batch, int /*worker*/) {
      for (int i = batch * kBatch; i < std::min(static_cast<int>(count), (batch + 1) * kBatch); ++i) body(i);
    });
  };
  each(rows, [&](int row) { pack_row(work, run, colour, labels, row - kMarginRows); });
  list_blocks(has_unknown, work.unknown_blocks);
  work.expanded.resize(work.unknown_blocks.size());
  work.first_estimates.resize(work.unknown_blocks.size() + 1);
  each(work.unknown_blocks.size(), [&](int i) { expand_block(work, run, i); });
  std::partial_sum(work.first_estimates.begin(), work.first_estimates.end(), work.first_estimates.begin());
  work.estimates.resize(work.first_estimates.back());
  each(work.unknown_blocks.size(), [&](int i) { apply_expansion(work, i); });
  assign_slots(work, has_unknown);
  each(work.slotted_blocks.size(), [&](int i) { run.gather(work, work.slotted_blocks[i]); });
  each(work.slotted_blocks.size(), [&](int i) { run.refine(work, work.slotted_blocks[i]); });
  each(work.unknown_blocks.size(), [&](int i) { smooth_block(work, run, i); });
  return work.estimates;
}

}  // namespace stagekey
