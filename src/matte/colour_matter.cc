#include "matte/colour_matter.h"

#include <utility>

namespace stagekey {

ColourMatter::ColourMatter(std::shared_ptr<const Engine> engine, const ColourOptions& options, bool as_published)
    : engine_(std::move(engine)), options_(options), as_published_(as_published) {}

Image ColourMatter::process(ImageView picture) {
  const double ratio = options_.ratio.value_or(default_ratio(picture.size));
  if (picture.size != size_) {
    stream_ = engine_->open({.working = working_size(picture.size, ratio), .threads = options_.threads});
    size_ = picture.size;
  }
  Image rgba(picture.size, picture.format == PixelFormat::rgb8 ? PixelFormat::rgba8 : PixelFormat::rgba16);
  stream_->process(picture, {.ratio = ratio, .keeps_opaque_colour = !as_published_}, rgba.mutable_view());
  return rgba;
}

}  // namespace stagekey
