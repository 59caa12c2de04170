#pragma once

extern "C" {
#include <libswscale/swscale.h>
}

#include "frame/convert.h"
#include "frame/frame.h"
#include "io/ffmpeg/library.h"

// Between FFmpeg's frames and Images.
namespace stagekey::av {

struct PixelLayout {
  int bits = 8;
  bool is_grey = false;
  bool has_alpha = false;
  bool is_ycbcr = false;
};

PixelLayout layout_of(int format);

// The frame's tags. A missing matrix is guessed from the size, as players do.
ColourTags tags_of(const AVFrame& frame);

// What the frame's rotation, mirror or EXIF tag asks for.
Orientation orientation_of(const AVFrame& frame);

// Keeps swscale's set-up from one frame to the next.
class PixelConverter {
 public:
  // Sets the frame's colour, tags and samples. Grey that is stored as grey keeps its values.
  void decode(const AVFrame& decoded, PixelFormat format, Orientation orientation, Frame& frame);

  // `tags` gives the matrix and range of a YCbCr format.
  FramePtr to_frame(const Image& image, AVPixelFormat format, const ColourTags& tags,
                    const StoredSamples* samples = nullptr);

 private:
  // The same values in another arrangement or depth.
  void repack(const AVFrame& from, AVFrame& to);
  FramePtr to_planar(const AVFrame& frame);

  Owned<SwsContext, sws_free_context> scaler_;
};

}  // namespace stagekey::av
