#include "pipeline/studio/set_bench.h"

#include <algorithm>

#include "base/stopwatch.h"
#include "frame/convert.h"
#include "pipeline/studio/virtual_set.h"

namespace stagekey {
namespace {

Matte bench_matte(Size size) {
  Image rgb(size, PixelFormat::rgb8);
  draw_bench_frame(0, rgb.mutable_view());
  Matte matte{convert(rgb, PixelFormat::rgba8), DepthMap{Image({848, 480}, PixelFormat::grey16)}};
  for (int y = 0; y < size.height; ++y) {
    const BenchFigure figure = bench_figure(0, size, y);
    for (int x = 0; x < size.width; ++x) {
      const double inside = std::min(x - figure.left, figure.right - x);
      matte.rgba.mutable_view().row<uint8_t>(y)[4 * x + 3] = std::clamp(inside * 40, 0.0, 255.0);
    }
  }
  const MutableImageView counts = matte.depth->counts.mutable_view();
  for (int y = 0; y < counts.size.height; ++y) std::fill_n(counts.row<uint16_t>(y), counts.size.width, 1500);
  return matte;
}

}  // namespace

SetBenchResult run_set_bench(const Studio& studio, const BenchOptions& options) {
  VirtualSet set(studio, "", options.threads);
  Matte matte = bench_matte(options.size);
  const double height = set.floor(studio).value_or(0) + kUsualCameraHeight;
  const auto time = [&](double degrees) {
    std::vector<double> times_ms;
    for (int frame = -1; frame < options.frames; ++frame) {
      const Camera camera{{{0, 0, height}, to_rotation({degrees * frame / options.frames, -10, 0})},
                          usual_lens(options.size)};
      const Stopwatch clock;
      set.composite(matte, camera, (frame + 1) / 30.0, studio);
      if (frame >= 0) times_ms.push_back(clock.elapsed_ms());
    }
    return summarise(times_ms);
  };
  return {time(360), time(0)};
}

}  // namespace stagekey
