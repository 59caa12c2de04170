#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "base/workers.h"
#include "frame/image.h"

namespace stagekey {

// The values of a trimap. Any other value is unknown too.
namespace trimap {
constexpr uint8_t kBackground = 0;
constexpr uint8_t kIgnored = 1;  // Neither solved nor sampled.
constexpr uint8_t kUnknown = 128;
constexpr uint8_t kForeground = 255;
}  // namespace trimap

// How far each stage of Shared Matting looks, in pixels. The default radii are the paper's.
struct MattingReach {
  int expansion = 10;
  int ray = 1800;
  int first_step = 2;  // Each step along a ray is a pixel longer, since only near samples need to be exact.
  int sharing = 8;
  float smoothing = 5.64F;  // Three standard deviations.
};

// The solution at one unknown pixel.
struct Estimate {
  int x = 0;
  int y = 0;
  float alpha = 0;
  float confidence = 0;           // From 0 to 1: how well two distinct colours explain the pixel.
  std::array<float, 3> contrast;  // Foreground minus background colour, where white is 1.
};

// Shared Matting (Gastal and Oliveira, 2010): expansion, gathering, refinement and smoothing.
// It keeps its working memory from one picture to the next.
class SharedMatting {
 public:
  SharedMatting(Workers& workers, const MattingReach& reach);
  ~SharedMatting();

  // `colour` is rgb8 or rgb16, and `labels` a grey8 trimap of the same size.
  // Gives the unknown pixels in raster order, valid until the next call.
  std::span<const Estimate> solve(ImageView colour, ImageView labels);

  struct Work;

 private:
  Workers& workers_;
  std::unique_ptr<Work> work_;
};

}  // namespace stagekey
