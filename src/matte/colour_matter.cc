#include "matte/colour_matter.h"

#include <utility>

#include "matte/colour/follower.h"

namespace stagekey {

ColourMatter::ColourMatter(std::shared_ptr<const Engine> engine, const ColourOptions& options, bool as_published)
    : engine_(std::move(engine)), options_(options), as_published_(as_published) {}

ColourMatter::ColourMatter(ColourMatter&&) noexcept = default;
ColourMatter& ColourMatter::operator=(ColourMatter&&) noexcept = default;
ColourMatter::~ColourMatter() = default;

Image ColourMatter::process(ImageView picture) {
  const bool is_new_size = picture.size != size_;
  if (!as_published_) {
    if (is_new_size) follower_ = std::make_unique<Follower>(engine_, options_, picture.size);
    size_ = picture.size;
    return follower_->process(picture);
  }
  const double ratio = options_.ratio.value_or(default_ratio(picture.size));
  if (is_new_size) stream_ = engine_->open({.working = working_size(picture.size, ratio), .threads = options_.threads});
  size_ = picture.size;
  Image rgba(picture.size, integer_format(4, is_deep(picture.format)));
  stream_->process(picture, {.ratio = ratio}, rgba.mutable_view());
  return rgba;
}

}  // namespace stagekey
