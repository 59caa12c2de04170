#pragma once

#include "frame/camera.h"
#include "render/layers.h"

namespace stagekey {

// Makes a real lens's picture from a pinhole camera's.
class LensWarp {
 public:
  explicit LensWarp(const Lens& lens);

  const Lens& lens() const { return lens_; }
  // It sees all that the lens does.
  const Lens& pinhole() const { return pinhole_; }
  // For each pixel, the x and y of the point (x, y, 1) that it sees.
  const cv::Mat2f& rays() const { return rays_; }

  SetLayers bend(const SetLayers& drawn) const;

 private:
  Lens lens_;
  Lens pinhole_;
  cv::Mat2f rays_;
  cv::Mat2f places_;  // Of each pixel in the pinhole's picture. Empty if there is no distortion.
};

}  // namespace stagekey
