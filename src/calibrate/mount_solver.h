#pragma once

#include <opencv2/core.hpp>
#include <vector>

#include "calibrate/calibrator.h"

namespace stagekey {

// The board in one frame.
struct BoardView {
  double seconds = 0;
  std::vector<cv::Point3f> corners;  // On the board, at its nominal size.
  std::vector<cv::Point2f> pixels;
  Pose board_to_lens;
};

// At most `count` of the views, evenly spread.
std::vector<BoardView> spread(const std::vector<BoardView>& views, size_t count);

// The offset and delay that best carry the tracker's path onto what the camera saw of a board that stood still.
Mount solve_mount(std::vector<BoardView> views, const Lens& lens, const TrackerPath& tracker,
                  std::optional<double> square_metres);

}  // namespace stagekey
