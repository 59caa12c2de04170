#pragma once

#include <memory>
#include <optional>
#include <string>

#include "pipeline/background.h"
#include "pipeline/studio/studio.h"
#include "render/stage_box.h"

namespace stagekey {

// The set and backdrop that a studio names, loaded and ready to take a subject.
class VirtualSet {
 public:
  // `background` is a colour, a picture or a video to show past the set, or empty. `scene` stands in for the studio's.
  VirtualSet(const Studio& studio, const std::string& background, int threads,
             std::shared_ptr<const Set> scene = nullptr);

  // Cuts `matte` to the stage box, and composites it. `studio`'s look and box may differ from one frame to the next.
  Image composite(Matte& matte, const Camera& camera, double seconds, const Studio& studio);

  std::optional<double> floor(const Studio& studio) { return compositor_.floor(studio.look.placement); }

 private:
  std::optional<Background> backdrop_;
  Compositor compositor_;
  StageBoxCutter cutter_;
};

}  // namespace stagekey
