#include "io/timecode.h"

extern "C" {
#include <libavutil/timecode.h>
}

#include <array>

#include "io/ffmpeg/library.h"

namespace stagekey {

std::string advance_timecode(const std::string& timecode, Fraction frame_rate, int64_t frames) {
  AVTimecode start{};
  if (timecode.empty() || av_timecode_init_from_string(&start, av::rational(frame_rate), timecode.c_str(), nullptr) < 0)
    return {};
  start.flags |= AV_TIMECODE_FLAG_24HOURSMAX;
  std::array<char, AV_TIMECODE_STR_SIZE> result{};
  return av_timecode_make_string(&start, result.data(), static_cast<int>(frames));
}

}  // namespace stagekey
