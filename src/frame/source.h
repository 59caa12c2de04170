#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "frame/frame.h"

namespace stagekey {

struct Fraction {
  int numerator = 1;
  int denominator = 1;

  double value() const { return static_cast<double>(numerator) / denominator; }
  bool operator==(const Fraction&) const = default;
};

// Counts from 0 and includes both ends.
struct FrameRange {
  int64_t first = 0;
  std::optional<int64_t> last;
};

struct FileExtras;  // A file's sound tracks, colour profile and HDR levels. Only io looks inside.

// What holds for all of a source's frames. The defaults suit a source that knows nothing more.
struct SourceInfo {
  Fraction frame_rate{30, 1};          // The usual rate. Each frame's own time decides.
  Fraction time_base{1, 90000};        // Frame times are whole multiples of this many seconds.
  Fraction pixel_aspect;               // Width over height of a stored pixel, once upright.
  std::optional<int64_t> frame_count;  // May be an estimate.
  bool is_still = false;
  int bits = 8;  // Of each stored channel.
  bool is_grey = false;
  bool has_alpha = false;
  int sound_tracks = 0;
  int64_t first_number = 0;  // In the first file name of an image sequence.
  std::string timecode;      // Of the first frame, or empty.
  std::shared_ptr<const FileExtras> extras;
};

class Source {
 public:
  virtual ~Source() = default;

  // The next frame, or nothing at the end. Damage throws, after the frames before it have been read.
  virtual std::optional<Frame> read() = 0;

  // A source that wraps another passes its info on, so that sound and timecode reach the outputs.
  virtual SourceInfo info() const { return {}; }

  // Says, before any read(), which frames are wanted. Reading then starts at the first of them, which keeps its index.
  // The caller stops at the last; a source may use that to cut its sound to length.
  virtual void select(const FrameRange& range) {
    int64_t skipped = 0;
    while (skipped < range.first && read()) ++skipped;
  }
};

}  // namespace stagekey
