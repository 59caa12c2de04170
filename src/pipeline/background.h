#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "frame/source.h"

namespace stagekey {

// What goes behind the subject: a colour, a picture, a looping video, or the frame's own background out of focus.
class Background {
 public:
  // `words` is "blur", a colour, or anything that open_footage takes. Throws if it is none of them.
  explicit Background(const std::string& words);

  static bool names_footage(const std::string& words);

  // An opaque picture of `cut_out` over the background. `cut_out` is `frame`'s original with its matte, and frames come
  // in order. A video plays at its own speed, from its start at `seconds` zero.
  Image put_behind(const Image& cut_out, const Frame& frame, double seconds, Fraction pixel_aspect);

  // The colour as one pixel, or the picture as it is stored, at a time that is no earlier than the last.
  const Image& picture_at(double seconds) {
    play_until(seconds);
    return showing_.colour;
  }

 private:
  void play_until(double seconds);
  void rewind();

  bool is_blur_;
  std::filesystem::path path_;
  std::unique_ptr<Source> video_;  // Null once the picture can no longer change.
  double clock_offset_ = 0;        // Added to the video's own times.
  Frame showing_;
  Image prepared_;  // `showing_` at the cut-out's size and in its colours.
  ColourTags prepared_tags_;
};

}  // namespace stagekey
