#pragma once

#include <opencv2/core.hpp>

#include "frame/image.h"
#include "matte/colour/boxes.h"

namespace stagekey {

// Brightening stops short of clipping, which merges white clothes with a pale wall.
constexpr float kWantedHighlight = 0.85F;

// A summary of one picture, from a sample of its pixels.
class Glance {
 public:
  Glance() = default;
  explicit Glance(ImageView picture);

  bool empty() const { return cells_.empty(); }

  // The gain that brings all but a few lamps and glints in `areas` up to kWantedHighlight. It is at least 1.
  float gain_for(const Boxes& areas) const;

  // The typical noise in a pixel of the same picture, where white is 1.
  float noise(ImageView picture) const;

  // The share of the picture that no small movement of `earlier` explains.
  float novelty(const Glance& earlier) const;

  // What looks different in `earlier`, outside `areas`.
  Boxes changes_outside(const Boxes& areas, const Glance& earlier) const;

 private:
  cv::Rect cells_in(cv::Rect area) const;

  cv::Size picture_size_;
  cv::Mat3f cells_;  // Mean colours.
};

// Tells cuts from movement: a cut is much more novel than the frames before it.
class CutDetector {
 public:
  bool is_cut(float novelty);

 private:
  // Until a shot shows how lively it is.
  static constexpr float kAssumedNovelty = 0.05F;

  float usual_novelty_ = kAssumedNovelty;
  bool just_cut_ = false;
};

}  // namespace stagekey
