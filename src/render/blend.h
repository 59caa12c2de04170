#pragma once

#include <optional>

#include "base/workers.h"
#include "frame/frame.h"
#include "render/layers.h"
#include "render/look.h"

namespace stagekey {

// All that is behind and before the subject, as the real lens sees it.
struct Scenery {
  SetLayers layers;  // The colour is opaque. With no set there is nothing else.
  cv::Mat3f glow;    // The colour in linear light, small and blurred.
  cv::Mat2f rays;    // LensWarp's.
  Pose lens_to_stage;
  std::optional<double> floor;  // The set's, if it has one.
};

cv::Mat3f glow_of(const cv::Mat4b& colour);

// The subject in the scenery, with occlusion, contact shadow and light wrap, mixed in linear light.
Image blend(const Matte& matte, const Scenery& scenery, const SetLook& look, Workers& workers);

}  // namespace stagekey
