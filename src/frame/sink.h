#pragma once

#include <cstdint>
#include <string>

#include "frame/frame.h"

namespace stagekey {

struct SinkReport {
  std::string location;  // Where the frames are now.
  std::string format;    // In words, such as "ProRes 4444".
  std::string alpha;     // "straight", "premultiplied", "key" or "none".
  int64_t frames = 0;    // That can be read back.
  int sound_tracks = 0;
};

class Sink {
 public:
  virtual ~Sink() = default;

  // Writes frame.colour, in any format and as frame.tags describe it, with the frame's time, sound and depth.
  virtual void write(const Frame& frame) = 0;

  // Writes what is still held back. Call it after a failure too: the frames so far then stay readable.
  virtual void close() = 0;

  // After close(), gives the output its name. Until then it has one that says it is unfinished.
  virtual void publish() = 0;

  virtual SinkReport report() const = 0;
};

}  // namespace stagekey
