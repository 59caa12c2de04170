#pragma once

#include <memory>

#include "engine/engine.h"
#include "frame/image.h"
#include "matte/colour_options.h"

namespace stagekey {

class Follower;

// The network's matte, from colour alone.
class ColourMatter {
 public:
  // `as_published` runs the paper's pipeline with none of our changes.
  ColourMatter(std::shared_ptr<const Engine> engine, const ColourOptions& options, bool as_published);
  ColourMatter(ColourMatter&&) noexcept;
  ColourMatter& operator=(ColourMatter&&) noexcept;
  ~ColourMatter();

  // Straight RGBA, as deep as the picture.
  Image process(ImageView picture);

 private:
  std::shared_ptr<const Engine> engine_;
  ColourOptions options_;
  bool as_published_;
  Size size_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Follower> follower_;
};

}  // namespace stagekey
