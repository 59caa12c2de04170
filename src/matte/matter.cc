#include "matte/matter.h"

#include <utility>

namespace stagekey {

Matter::Matter(std::shared_ptr<const Engine> engine, const MatteOptions& options) : options_(options) {
  check_range(options.range);
  check_edge_controls(options.edge);
  if (needs_network(options.method)) {
    colour_.emplace(std::move(engine), options.colour, options.method != Method::automatic);
  }
  if (needs_depth(options.method)) depth_ = std::make_unique<DepthMatter>(options.range, options.colour.threads);
}

Matte Matter::process(const Frame& frame) {
  Matte matte = cut_out(frame);
  apply_edge_controls(options_.edge, matte.rgba.mutable_view());
  return matte;
}

Matte Matter::cut_out(const Frame& frame) {
  if (!colour_) return depth_->process(frame);
  Matte matte{.rgba = colour_->process(frame.colour.view())};
  if (depth_) {
    matte.depth = depth_->fuse(frame, matte.rgba.mutable_view());
  } else if (options_.method == Method::automatic) {
    if (frame.depth && !fusion_) fusion_ = std::make_unique<DepthFusion>(options_.range, options_.colour.threads);
    if (fusion_) matte.depth = fusion_->refine(frame, matte.rgba.mutable_view());
  }
  return matte;
}

}  // namespace stagekey
