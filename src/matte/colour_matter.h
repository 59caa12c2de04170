#pragma once

#include <memory>
#include <optional>

#include "engine/engine.h"
#include "frame/image.h"

namespace stagekey {

struct ColourOptions {
  std::optional<double> ratio;  // Working size over frame size. Chosen automatically by default.
  int threads = 0;
};

// The network's matte, from colour alone.
class ColourMatter {
 public:
  // `as_published` runs the paper's pipeline with none of our changes.
  ColourMatter(std::shared_ptr<const Engine> engine, const ColourOptions& options, bool as_published);

  // Straight RGBA, as deep as the picture.
  Image process(ImageView picture);

 private:
  std::shared_ptr<const Engine> engine_;
  ColourOptions options_;
  bool as_published_;
  Size size_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace stagekey
