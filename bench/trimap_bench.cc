// trimap_bench FOLDER: Shared Matting's error and time on each NAME_color.png, NAME_trimap.png and NAME_alpha.png.

#include <cmath>
#include <iostream>
#include <set>

#include "base/error.h"
#include "base/stopwatch.h"
#include "io/pictures.h"
#include "matte/depth/shared_matting.h"
#include "pipeline/bench.h"

int main(int count, char** words) try {
  using namespace stagekey;
  if (count != 2) fail("usage: trimap_bench FOLDER");
  constexpr std::string_view kEnding = "_trimap.png";
  std::set<std::string> stems;
  for (const auto& entry : std::filesystem::directory_iterator(words[1])) {
    const std::string path = entry.path().string();
    if (path.ends_with(kEnding)) stems.insert(path.substr(0, path.size() - kEnding.size()));
  }
  Workers workers(0);
  SharedMatting matting(workers, {});
  double mean_error = 0;
  double mean_ms = 0;
  for (const std::string& stem : stems) {
    const Image colour = read_picture(stem + "_color.png", PixelFormat::rgb8);
    const Image labels = read_picture(stem + "_trimap.png", PixelFormat::grey8);
    const Image truth = read_picture(stem + "_alpha.png", PixelFormat::grey8);
    if (truth.size() != colour.size()) fail("{}_alpha.png is not the size of its picture", stem);
    std::span<const Estimate> estimates;
    std::vector<double> times(5);
    for (double& ms : times) {
      const Stopwatch clock;
      estimates = matting.solve(colour.view(), labels.view());
      ms = clock.elapsed_ms();
    }
    double error = 0;
    for (const Estimate& at : estimates) {
      error += std::abs(at.alpha - truth.view().row<uint8_t>(at.y)[at.x] / 255.0) / estimates.size();
    }
    const double ms = summarise(times).median_ms;
    std::cout << text("{}: {} unknown pixels, error {:.4f}, {:.1f} ms\n", stem, estimates.size(), error, ms);
    mean_error += error / stems.size();
    mean_ms += ms / stems.size();
  }
  std::cout << text("mean: error {:.4f}, {:.1f} ms\n", mean_error, mean_ms);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
