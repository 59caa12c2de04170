// What every engine does alike.
#pragma once

#include <string>

#include "engine/engine.h"

namespace stagekey {

// Under Look::keeps_opaque_colour the residual is weighted by clamp((kOpaqueAlpha - alpha) * kOpaqueFadeSlope, 0, 1).
// It is gone before alpha rounds to opaque at any bit depth.
constexpr float kOpaqueAlpha = 254.0F / 255;
constexpr float kOpaqueFadeSlope = 8;

// Frame pixels from one working pixel to the next, along one side.
float shrink_step(const Look& look, int frame_side, int working_side);

void check_stream_options(const StreamOptions& options);
void check_frame(ImageView frame, const Look& look, MutableImageView output, Size working);
void check_state(const Network& network, Size working, const std::string& state, const Tensor& values);
[[noreturn]] void fail_unknown_feature(const std::string& feature);

// The StageTime::stage of the operation that makes `output`.
const char* stage_of(const Network& network, FeatureId output);

}  // namespace stagekey
