#pragma once

#include <deque>
#include <functional>
#include <string>

#include "io/ffmpeg/pixels.h"
#include "io/output.h"

namespace stagekey::av {

// Images to packets, in order. It uses a GPU's encoder where one passes a trial, and otherwise the CPU.
class VideoEncoder {
 public:
  using PacketHandler = std::function<void(PacketPtr)>;

  // The size, depth and colour tags are those of `first`, which holds integers.
  VideoEncoder(const OutputOptions& options, const SourceInfo& info, const Frame& first);

  // The times count in SourceInfo::time_base.
  void encode(const Frame& picture, int64_t pts, int64_t duration, const PacketHandler& handle);
  void finish(const PacketHandler& handle);

  const AVCodecContext& context() const { return *context_; }
  const std::string& description() const { return description_; }

 private:
  struct Recipe;

  CodecPtr open(const Recipe& recipe, const SourceInfo& info) const;
  bool works(const Recipe& recipe, const SourceInfo& info);
  FramePtr prepare(const AVCodecContext& context, const Frame& picture);
  void send(const AVFrame* frame, const PacketHandler& handle);

  Size size_;
  ColourTags tags_;
  std::string description_;
  PixelConverter converter_;
  CodecPtr context_;
  std::deque<int64_t> durations_;  // Of the frames inside the encoder.
};

}  // namespace stagekey::av
