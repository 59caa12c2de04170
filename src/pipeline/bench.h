#pragma once

#include <optional>
#include <vector>

#include "matte/matter.h"

namespace stagekey {

struct BenchOptions {
  Size size{1920, 1080};
  std::optional<double> ratio;
  int threads = 0;
  int frames = 100;
  bool with_depth = false;
  Method method = Method::automatic;
};

struct Timings {
  double median_ms = 0;
  double p99_ms = 0;
  double mean_ms = 0;
  double min_ms = 0;
};

Timings summarise(std::vector<double> times_ms);

struct BenchResult {
  double ratio = 1;
  Size working;
  double first_frame_ms = 0;  // With opening the stream.
  Timings frame;
  std::vector<StageTime> steps;  // The median of each.
};

// Times the engine from 8-bit RGB to RGBA, on frames that differ from one to the next.
BenchResult run_bench(const Engine& engine, const BenchOptions& options);

// Where the benchmark's figure is in one row of a frame.
struct BenchFigure {
  double left = 0;
  double right = 0;
  bool is_head = false;

  bool covers(int x) const { return x > left && x < right; }
};

BenchFigure bench_figure(int index, Size size, int y);

// Frame `index` of the benchmark's clip: a textured figure that moves before a textured wall.
void draw_bench_frame(int index, MutableImageView rgb);

}  // namespace stagekey
