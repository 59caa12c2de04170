#include "pipeline/background.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "frame/composite.h"
#include "frame/convert.h"
#include "frame/display.h"
#include "frame/resize.h"
#include "io/colour_names.h"
#include "io/file_names.h"
#include "io/input.h"

namespace stagekey {

bool Background::names_footage(const std::string& words) { return words != "blur" && !parse_colour(words); }

Background::Background(const std::string& words) : is_blur_(words == "blur"), path_(words) {
  if (is_blur_) return;
  if (const auto colour = parse_colour(words)) {
    showing_.colour = Image({1, 1}, PixelFormat::rgb8);
    std::ranges::copy(*colour, showing_.colour.mutable_view().data);
    return;
  }
  if (!exists(path_) && !NumberedPath::parse(path_)) {
    fail<UsageError>("the background {} is not a file, \"blur\", or a colour such as green or '#00b140'", words);
  }
  rewind();
}

void Background::rewind() {
  const double end = showing_.seconds + showing_.duration + clock_offset_;
  video_ = open_footage(path_, {});
  std::optional<Frame> first = video_->read();
  if (!first) fail("the background {} holds no frames", path_.string());
  showing_ = std::move(*first);
  clock_offset_ = end - showing_.seconds;
}

void Background::play_until(double seconds) {
  constexpr double kRounding = 0.001;  // Matroska's clock is no finer.
  while (video_ && showing_.seconds + showing_.duration + clock_offset_ <= seconds + kRounding) {
    if (std::optional<Frame> next = video_->info().is_still ? std::nullopt : video_->read()) {
      showing_ = std::move(*next);
    } else if (showing_.index > 0) {
      rewind();
    } else {
      video_.reset();
      return;
    }
    prepared_ = {};
  }
}

Image Background::put_behind(const Image& cut_out, const Frame& frame, double seconds, Fraction pixel_aspect) {
  if (is_blur_) {
    return over(cut_out.view(),
                blur_behind(cut_out.view(), frame.original.empty() ? frame.colour : frame.original).view());
  }
  play_until(seconds);
  if (prepared_.size() != cut_out.size() || prepared_.format() != cut_out.format() || prepared_tags_ != frame.tags) {
    const Size size = cut_out.size();
    const Size shown{std::clamp(static_cast<int>(std::lround(size.width * pixel_aspect.value())), 1, kMaxImageSide),
                     size.height};
    const Image picture = resize(fill(showing_.colour, shown), size);
    prepared_ = convert(frame.tags.is_display_ready() ? picture : from_display(picture, frame.tags), cut_out.format());
    prepared_tags_ = frame.tags;
  }
  return over(cut_out.view(), prepared_.view());
}

}  // namespace stagekey
