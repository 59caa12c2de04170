#pragma once

#include <memory>

#include "frame/source.h"
#include "frame/tracking.h"
#include "render/look.h"

// A figure with a balloon in a plain room, filmed by a depth camera on a tracked move.
namespace stagekey {

std::unique_ptr<Source> open_simulated_stage();

// What the camera's tracker says.
TrackingSample simulated_tracking(double seconds);

// It holds the figure, and leaves out the floor and the clutter.
constexpr StageBox kSimulatedStageBox{{-1.3, 1, 0.03}, {1.3, 3, 2.6}};

}  // namespace stagekey
