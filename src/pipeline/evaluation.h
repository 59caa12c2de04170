#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "frame/image.h"

namespace stagekey {

struct Measure {
  const char* key;
  const char* title;
};

// The foreground's are last, since only some clips have them.
constexpr std::array<Measure, 7> kMeasures{{{"mad", "MAD"},
                                            {"mse", "MSE"},
                                            {"grad", "Grad"},
                                            {"conn", "Conn"},
                                            {"dtssd", "dtSSD"},
                                            {"fgr_mad", "Fgr MAD"},
                                            {"fgr_mse", "Fgr MSE"}}};
// In kMeasures' order.
using Scores = std::vector<double>;

struct ClipScores {
  std::string name;
  std::vector<Scores> frames;
  Scores mean;
};

struct BadFrame {
  std::string clip;
  int64_t index = 0;
  double mad = 0;
  Image predicted;  // grey8
  Image truth;
};

struct Evaluation {
  std::vector<ClipScores> clips;
  Scores mean;                  // Over the clips at each frame number, then over the frame numbers.
  std::vector<BadFrame> worst;  // By MAD, worst first.
};

// Scores a matte against the true one. Each is a video, picture, folder or pattern, in grey or with an alpha channel;
// or both are trees whose clips each have a `pha` folder and perhaps a `fgr` one. `progress` gets the frames done.
Evaluation evaluate(const std::filesystem::path& predicted, const std::filesystem::path& truth,
                    const std::function<void(int64_t)>& progress = {});

}  // namespace stagekey
