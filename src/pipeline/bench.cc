#include "pipeline/bench.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/stopwatch.h"
#include "pipeline/depth_bench.h"

namespace stagekey {

Timings summarise(std::vector<double> times_ms) {
  std::ranges::sort(times_ms);
  const size_t count = times_ms.size();
  return {.median_ms = (times_ms[(count - 1) / 2] + times_ms[count / 2]) / 2,
          .p99_ms = times_ms[(count * 99 + 99) / 100 - 1],
          .mean_ms = std::reduce(times_ms.begin(), times_ms.end()) / static_cast<double>(count),
          .min_ms = times_ms.front()};
}

BenchFigure bench_figure(int index, Size size, int y) {
  const double centre = size.width * (0.5 + 0.05 * std::sin(index));
  // Half the width of an ellipse at height `down`, in picture heights.
  const auto reach = [](double down, double middle, double tall, double wide) {
    return wide * std::sqrt(std::max(0.0, 1 - std::pow((down - middle) / tall, 2)));
  };
  const double down = static_cast<double>(y) / size.height;
  const double head = reach(down, 0.3, 0.18, 0.13);
  const double half_width = size.height * std::max(head, reach(down, 1, 0.55, 0.38));
  return {centre - half_width, centre + half_width, head > 0};
}

void draw_bench_frame(int index, MutableImageView rgb) {
  const auto [width, height] = rgb.size;
  uint32_t noise = index + 1;
  for (int y = 0; y < height; ++y) {
    const BenchFigure shape = bench_figure(index, rgb.size, y);
    const std::array figure = shape.is_head ? std::array{205, 150, 125} : std::array{40, 60, 130};
    uint8_t* out = rgb.row<uint8_t>(y);
    for (int x = 0; x < width; ++x) {
      const std::array wall{120 + 60 * x / width, 150, 170 - 60 * y / height};
      noise = noise * 1664525 + 1013904223;
      for (const int value : shape.covers(x) ? figure : wall) *out++ = value + (noise >> 28);
    }
  }
}

BenchResult run_bench(const Engine& engine, const BenchOptions& options) {
  constexpr int kWarmUpFrames = 4;
  constexpr int kDistinctFrames = 3;  // Drawing each frame afresh would leave the caches as no real job does.
  BenchResult result{.ratio = options.ratio.value_or(default_ratio(options.size))};
  result.working = working_size(options.size, result.ratio);
  std::vector<Image> clip;
  for (int i = 0; i < kDistinctFrames; ++i)
    draw_bench_frame(i, clip.emplace_back(options.size, PixelFormat::rgb8).mutable_view());
  Image rgba(options.size, PixelFormat::rgba8);
  const Look look{.ratio = result.ratio, .keeps_opaque_colour = options.method == Method::automatic};
  std::optional<DepthBench> depth;
  if (options.method == Method::bsf || (options.with_depth && options.method == Method::automatic)) {
    depth.emplace(clip, options.method, options.threads);
  }

  const Stopwatch launch;
  const std::unique_ptr<Stream> stream = engine.open({.working = result.working, .threads = options.threads});
  std::vector<StageTime> profile;
  const auto process = [&](int index) {
    const Stopwatch clock;
    stream->process(clip[index % kDistinctFrames].view(), look, rgba.mutable_view());
    const double network_ms = clock.elapsed_ms();
    profile = stream->profile();
    if (!depth) return network_ms;
    profile.push_back({"depth", "fusion", depth->process(index % kDistinctFrames, rgba.mutable_view())});
    return network_ms + profile.back().ms;
  };
  process(0);
  result.first_frame_ms = launch.elapsed_ms();
  for (int i = 1; i <= kWarmUpFrames; ++i) process(i);

  if (depth) depth->check(kWarmUpFrames % kDistinctFrames, rgba.view());
  result.steps = profile;
  std::vector<double> frame_times;
  std::vector<std::vector<double>> step_times(result.steps.size());
  for (int i = 1; i <= options.frames; ++i) {
    frame_times.push_back(process(kWarmUpFrames + i));
    for (size_t step = 0; step < step_times.size(); ++step) step_times[step].push_back(profile.at(step).ms);
  }
  result.frame = summarise(frame_times);
  for (size_t step = 0; step < step_times.size(); ++step) result.steps[step].ms = summarise(step_times[step]).median_ms;
  return result;
}

}  // namespace stagekey
