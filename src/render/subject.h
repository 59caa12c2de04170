#pragma once

#include <opencv2/core.hpp>

#include "frame/camera.h"
#include "frame/frame.h"

// What the subject does to the set, and the set to it, worked out on a coarse grid.
namespace stagekey {

Size survey_size(Size picture);

// The subject's shade on the floor, seen from above.
struct FloorShadow {
  static constexpr float kCellMetres = 0.04F;
  cv::Mat1f shade;      // From 0 to 1. Empty if there is no subject.
  glm::vec2 corner{0};  // Where its first cell is on the stage, in cells.
};

struct SubjectSurvey {
  cv::Mat1b outline;  // At the picture's size: 255 at the subject's edge, and 0 well inside it.
  FloorShadow shadow;
};

// `rays` are LensWarp's. `floor` is a height on the stage.
SubjectSurvey survey_subject(const Matte& matte, const Pose& lens_to_stage, const cv::Mat2f& rays, double card_distance,
                             double floor);

// How far below a level camera the subject's feet are, in metres. Nothing unless they are in the picture.
std::optional<double> drop_to_feet(const Matte& matte, const Lens& lens, double card_distance);

}  // namespace stagekey
