#include "io/colour_names.h"

extern "C" {
#include <libavutil/parseutils.h>
}

#include "io/ffmpeg/library.h"

namespace stagekey {

std::optional<std::array<uint8_t, 3>> parse_colour(const std::string& words) {
  av::capture_log();
  std::array<uint8_t, 4> rgba{};
  // FFmpeg knows only one of CSS's two spellings.
  const int result = av_parse_color(rgba.data(), words == "grey" ? "gray" : words.c_str(), -1, nullptr);
  av::take_complaint();
  if (result < 0 || rgba[3] != UINT8_MAX) return std::nullopt;
  return std::array{rgba[0], rgba[1], rgba[2]};
}

}  // namespace stagekey
