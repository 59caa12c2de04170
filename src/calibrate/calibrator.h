#pragma once

#include <functional>
#include <optional>

#include "frame/image.h"
#include "frame/lens.h"
#include "frame/pose.h"

namespace stagekey {

// The ChArUco board. It fits A4 and Letter paper.
constexpr Size kBoardSquares{9, 6};
constexpr double kBoardSquareMetres = 0.027;

struct TrackerPose {
  Pose pose;
  bool is_measured = false;  // And not just held.
};
using TrackerPath = std::function<TrackerPose(double seconds)>;

struct Mount {
  Pose offset;  // As in Rig.
  double delay = 0;
  double square_metres = 0;
  double error_pixels = 0;  // Root mean square, with the camera where the tracker puts it.
};

struct Calibration {
  int frames = 0;  // In which the board was found.
  Lens lens;
  double lens_error_pixels = 0;  // Root mean square, with the camera wherever fits best.
  std::optional<Mount> mount;
};

class Calibrator {
 public:
  virtual ~Calibrator() = default;

  // Fills a grey8 picture of the board's shape.
  virtual void draw_board(MutableImageView picture) const = 0;

  // Says whether the board is in this grey8 frame.
  virtual bool add_frame(ImageView picture, double seconds) = 0;

  // With no tracker, it finds the lens alone. Throws, saying what to film differently, if the answer cannot be trusted.
  virtual Calibration solve(const TrackerPath& tracker, std::optional<double> square_metres) const = 0;
};

// The module's one entry point. The caller owns the result.
extern "C" [[gnu::visibility("default")]] Calibrator* stagekey_new_calibrator();

}  // namespace stagekey
