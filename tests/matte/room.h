#pragma once

#include <opencv2/core.hpp>
#include <vector>

#include "frame/frame.h"

namespace stagekey::test {

// A flat thing that faces the camera.
struct Thing {
  cv::Rect2d area;  // In metres from the optical axis, with y down.
  double metres = 0;
  cv::Scalar colour{200, 60, 40};
  double network_alpha = 0;
  bool is_round = false;
  bool has_depth = true;  // Otherwise the sensor sees through it, as it does through hair.
};

// A room as a stereo depth camera and the network would see it.
struct Room {
  std::vector<Thing> things;
  double wall_metres = 3.5;
  double floor_below = 1.3;
  Size size{640, 360};
  PixelFormat format = PixelFormat::rgb8;

  // With the sensor's noise, shadows, holes and fattened edges.
  Frame frame(int index = 0) const;
  Image network_matte() const;

  // The pixels of a thing, or with a negative margin only its middle.
  cv::Rect pixels(const Thing& thing, int margin = 0) const;
};

// A head and a body whose middle is `x` to the side, and which stands on the floor.
std::vector<Thing> person(double x, double metres);

// From 0 to 1.
cv::Mat1f alpha_plane(const Image& rgba);

}  // namespace stagekey::test
