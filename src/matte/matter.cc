#include "matte/matter.h"

#include <utility>

namespace stagekey {

Matter::Matter(std::shared_ptr<const Engine> engine, const MatteOptions& options)
    : colour_(std::move(engine), options.colour, options.method != Method::automatic) {}

Matte Matter::process(const Frame& frame) { return {.rgba = colour_.process(frame.colour.view())}; }

}  // namespace stagekey
