#pragma once

#include "matte/depth/removal.h"
#include "matte/depth/shared_matting.h"

namespace stagekey {

// How depth changes the network's matte, cell by cell. With s the share of a pixel inside depth's outline,
//   alpha = max(network * (1 - remove * (1 - s)), add * s).
struct Repaint {
  // s is 0 outside and 1 inside. On the edge, Shared Matting finds it.
  enum Zone : uint8_t { kOutside, kEdge, kInside };

  CellMask remove;
  CellMask add;
  CellMask zone;
  CellMask outline;  // Depth's own guess at s, blurred.
};

Repaint plan_repaint(const Scene& scene, const People& people, const Removal& removal, const CellMask& props);

// Steadies the solved edge, since depth's outline shivers even when nothing moves.
class EdgeMemory {
 public:
  void start_frame(Size size);
  // Leans `alpha` towards the last frame's, as far as the pixel's brightness, from 0 to 255, is unchanged.
  // Threads may call it for different pixels.
  float steady(int x, int y, uint8_t brightness, float alpha);

 private:
  struct Pixel {
    uint16_t frame = 0;
    uint8_t brightness = 0;
    uint8_t alpha = 0;
  };

  Size size_;
  uint16_t frame_ = 0;
  std::vector<Pixel> pixels_;
};

// Carries out a Repaint at the frame's full size.
class Repainter {
 public:
  explicit Repainter(Workers& workers);

  // `rgba` is the network's matte of `colour`. `strength`, from 0 to 255, scales the whole change.
  void paint(const Grid& grid, const Repaint& plan, uint8_t strength, ImageView colour, MutableImageView rgba);

 private:
  Workers& workers_;
  SharedMatting matting_;
  cv::Mat1b labels_;
  EdgeMemory memory_;
};

}  // namespace stagekey
