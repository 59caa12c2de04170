#pragma once

#include <memory>
#include <optional>

#include "engine/engine.h"
#include "frame/frame.h"
#include "matte/colour_matter.h"
#include "matte/depth/depth_fusion.h"
#include "matte/depth/depth_matter.h"
#include "matte/edge_controls.h"

namespace stagekey {

// `automatic` is the best that we can make from what a frame has. The others are the papers' methods as published.
enum class Method { automatic, rvm, depth, bsf };

constexpr bool needs_network(Method method) { return method != Method::depth; }
constexpr bool needs_depth(Method method) { return method == Method::depth || method == Method::bsf; }

struct MatteOptions {
  Method method = Method::automatic;
  ColourOptions colour;  // Its limit on threads holds for depth too.
  DepthRange range;
  EdgeControls edge;
};

// Frame in, matte out, for the frames of one video in order.
class Matter {
 public:
  // `engine` may be null for a method that needs no network.
  Matter(std::shared_ptr<const Engine> engine, const MatteOptions& options);
  Matte process(const Frame& frame);

 private:
  Matte cut_out(const Frame& frame);

  MatteOptions options_;
  std::optional<ColourMatter> colour_;
  std::unique_ptr<DepthMatter> depth_;
  std::unique_ptr<DepthFusion> fusion_;  // From the first frame that has depth.
};

}  // namespace stagekey
