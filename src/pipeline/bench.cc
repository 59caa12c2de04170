#include "pipeline/bench.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/stopwatch.h"

namespace stagekey {

Timings summarise(std::vector<double> times_ms) {
  std::ranges::sort(times_ms);
  const size_t count = times_ms.size();
  return {.median_ms = (times_ms[(count - 1) / 2] + times_ms[count / 2]) / 2,
          .p99_ms = times_ms[(count * 99 + 99) / 100 - 1],
          .mean_ms = std::reduce(times_ms.begin(), times_ms.end()) / static_cast<double>(count),
          .min_ms = times_ms.front()};
}

void draw_bench_frame(int index, MutableImageView rgb) {
  const auto [width, height] = rgb.size;
  const double centre = width * (0.5 + 0.05 * std::sin(index));
  // Half the width of an ellipse at height `down`, in picture heights.
  const auto reach = [](double down, double middle, double tall, double wide) {
    return wide * std::sqrt(std::max(0.0, 1 - std::pow((down - middle) / tall, 2)));
  };
  uint32_t noise = index + 1;
  for (int y = 0; y < height; ++y) {
    const double down = static_cast<double>(y) / height;
    const double head = reach(down, 0.3, 0.18, 0.13);
    const double half_width = height * std::max(head, reach(down, 1, 0.55, 0.38));
    const std::array figure = head > 0 ? std::array{205, 150, 125} : std::array{40, 60, 130};
    uint8_t* out = rgb.row<uint8_t>(y);
    for (int x = 0; x < width; ++x) {
      const std::array wall{120 + 60 * x / width, 150, 170 - 60 * y / height};
      noise = noise * 1664525 + 1013904223;
      for (const int value : std::abs(x - centre) < half_width ? figure : wall) *out++ = value + (noise >> 28);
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
  const Look look{.ratio = result.ratio, .keeps_opaque_colour = true};

  const Stopwatch launch;
  const std::unique_ptr<Stream> stream = engine.open({.working = result.working, .threads = options.threads});
  const auto process = [&](int index) {
    stream->process(clip[index % kDistinctFrames].view(), look, rgba.mutable_view());
  };
  process(0);
  result.first_frame_ms = launch.elapsed_ms();
  for (int i = 1; i <= kWarmUpFrames; ++i) process(i);

  result.steps = stream->profile();
  std::vector<double> frame_times;
  std::vector<std::vector<double>> step_times(result.steps.size());
  for (int i = 1; i <= options.frames; ++i) {
    const Stopwatch clock;
    process(kWarmUpFrames + i);
    frame_times.push_back(clock.elapsed_ms());
    const std::vector<StageTime> profile = stream->profile();
    for (size_t step = 0; step < step_times.size(); ++step) step_times[step].push_back(profile.at(step).ms);
  }
  result.frame = summarise(frame_times);
  for (size_t step = 0; step < step_times.size(); ++step) result.steps[step].ms = summarise(step_times[step]).median_ms;
  return result;
}

}  // namespace stagekey
