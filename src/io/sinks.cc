#include "io/sinks.h"

#include "frame/display.h"

namespace stagekey {

Frame with_integer_colour(Frame frame) {
  if (frame.tags.transfer == Transfer::linear && channel_count(frame.colour.format()) > 1) {
    frame.colour = linear_to_srgb(frame.colour);
    frame.tags.transfer = Transfer::srgb;
    if (frame.tags.primaries == Primaries::unknown) frame.tags.primaries = Primaries::bt709;
  }
  return frame;
}

const char* alpha_convention(const OutputOptions& options) {
  if (options.content == Content::picture) return "none";
  if (options.content == Content::key) return "key";
  return codec_of(options) == Codec::exr ? "premultiplied" : "straight";
}

}  // namespace stagekey
