#pragma once

#include <memory>
#include <optional>

#include "engine/engine.h"
#include "frame/frame.h"
#include "matte/colour_matter.h"

namespace stagekey {

enum class Method { automatic, rvm };

struct MatteOptions {
  Method method = Method::automatic;
  ColourOptions colour;
};

// Frame in, matte out, for the frames of one video in order.
class Matter {
 public:
  Matter(std::shared_ptr<const Engine> engine, const MatteOptions& options);
  Matte process(const Frame& frame);

 private:
  ColourMatter colour_;
};

}  // namespace stagekey
