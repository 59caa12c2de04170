#pragma once

#include <optional>
#include <vector>

#include "frame/depth.h"

namespace stagekey {

struct Valley {
  int first_peak = 0;
  int floor = 0;
  int second_peak = 0;
};

// The minimum method of Prewitt and Mendelsohn (1966), by scikit-image's rules: smooths the histogram until fewer than
// three peaks are left. Nothing unless there are then exactly two.
std::optional<Valley> find_valley(std::vector<double> histogram);

// The distance in metres that parts foreground from background. Nothing if the view has only one layer.
std::optional<float> minimum_threshold(const DepthMap& depth);

}  // namespace stagekey
