#include "pipeline/depth_bench.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "base/error.h"
#include "base/stopwatch.h"
#include "pipeline/bench.h"

namespace stagekey {
namespace {

constexpr Size kDepthSize{848, 480};

// What is at a pixel of one frame.
struct Stage {
  Stage(int frame, Size frame_size)
      : index(frame),
        size(frame_size),
        radius(0.2 * std::min(size.width, size.height)),
        ball_y(0.62 * size.height),
        ball_x(std::min(bench_figure(index, size, static_cast<int>(ball_y)).right + radius / 2,
                        size.width - 1.5 * radius)) {}

  bool is_ball(int x, int y) const {
    return (x - ball_x) * (x - ball_x) + (y - ball_y) * (y - ball_y) < radius * radius;
  }

  int index;
  Size size;
  double radius;
  double ball_y;
  double ball_x;
};

// Returns the figure's alpha.
Image paint_ball(const Stage& stage, MutableImageView rgb) {
  Image alpha(stage.size, PixelFormat::grey8);
  for (int y = 0; y < stage.size.height; ++y) {
    const BenchFigure figure = bench_figure(stage.index, stage.size, y);
    auto* pixel = rgb.row<uint8_t>(y);
    for (int x = 0; x < stage.size.width; ++x, pixel += 3) {
      alpha.mutable_view().row<uint8_t>(y)[x] = figure.covers(x) && !stage.is_ball(x, y) ? 255 : 0;
      if (!stage.is_ball(x, y)) continue;
      const int grain = pixel[0] % 16;
      const int stripe = (x + y) / 24 % 2 * 70;
      std::ranges::copy(std::array{220 + grain, 90 + stripe + grain, 20 + grain}, pixel);
    }
  }
  return alpha;
}

DepthMap measure_depth(const Stage& stage) {
  constexpr int kShadowPixels = 8;
  std::minstd_rand random(stage.index + 1);
  std::normal_distribution<double> noise(0, 0.0038);
  DepthMap depth{Image(kDepthSize, PixelFormat::grey16)};
  for (int row = 0; row < kDepthSize.height; ++row) {
    const int y = row * stage.size.height / kDepthSize.height;
    const BenchFigure figure = bench_figure(stage.index, stage.size, y);
    auto* counts = depth.counts.mutable_view().row<uint16_t>(row);
    for (int column = 0; column < kDepthSize.width; ++column) {
      const int x = column * stage.size.width / kDepthSize.width;
      double metres = figure.covers(x) ? 1.5 : 3;
      if (stage.is_ball(x, y)) metres = 1.35;
      counts[column] = static_cast<uint16_t>(1000 / (1 / metres + noise(random)));
      if (column >= kShadowPixels && counts[column - 1] > counts[column] + 1000) {
        std::fill_n(counts + column - kShadowPixels, kShadowPixels, 0);
      }
    }
  }
  return depth;
}

}  // namespace

DepthBench::DepthBench(std::vector<Image>& clip, Method method, int threads)
    : method_(method), fusion_({}, threads), depth_({}, threads) {
  for (Image& colour : clip) {
    const Stage stage(static_cast<int>(frames_.size()), colour.size());
    figures_.push_back(paint_ball(stage, colour.mutable_view()));
    frames_.push_back({.colour = colour, .depth = measure_depth(stage)});
  }
}

double DepthBench::process(int index, MutableImageView rgba) {
  const ImageView figure = figures_[index].view();
  for (int y = 0; y < rgba.size.height; ++y) {
    const uint8_t* alpha = figure.row<uint8_t>(y);
    auto* pixels = rgba.row<uint8_t>(y);
    for (int x = 0, width = rgba.size.width; x < width; ++x) pixels[4 * x + 3] = alpha[x];
  }
  const Stopwatch clock;
  if (method_ == Method::bsf) {
    depth_.fuse(frames_[index], rgba);
  } else {
    fusion_.refine(frames_[index], rgba);
  }
  return clock.elapsed_ms();
}

void DepthBench::check(int index, ImageView rgba) const {
  const Stage stage(index, frames_[index].colour.size());
  if (rgba.row<uint8_t>(static_cast<int>(stage.ball_y))[4 * static_cast<int>(stage.ball_x) + 3] == 0) {
    fail("at {}x{} depth does not find the benchmark's prop, so there is nothing to time", stage.size.width,
         stage.size.height);
  }
}

}  // namespace stagekey
