#pragma once

#include <memory>
#include <vector>

#include "io/ffmpeg/library.h"

namespace stagekey::av {

// Video packets to frames in main memory. It uses a GPU where one works, and otherwise the CPU.
class Decoder {
 public:
  struct Options {
    bool uses_hardware = false;
    bool wants_alpha = false;
    bool is_one_picture = false;
  };

  Decoder(const AVStream& stream, const Options& options);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() = default;

  // Appends the frames that are ready after this packet. A null packet ends the stream. Throws at damage.
  void decode(const AVPacket* packet, std::vector<FramePtr>& frames);
  // After a seek.
  void reset();

 private:
  void open(bool uses_hardware);
  bool changes_size(const AVPacket& packet);
  int run(const AVPacket* packet, std::vector<FramePtr>& frames);
  static int allocate_picture(AVCodecContext* context, AVFrame* frame, int flags);

  const AVStream& stream_;
  Options options_;
  CodecPtr context_;
  CodecPtr parser_context_;
  std::unique_ptr<AVCodecParserContext, decltype(&av_parser_close)> parser_{nullptr, av_parser_close};
  bool has_begun_ = false;           // Whether any frame has come out.
  std::vector<PacketPtr> untested_;  // What the GPU was given before its first frame, in case it fails.
};

}  // namespace stagekey::av
