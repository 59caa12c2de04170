#pragma once

extern "C" {
#include <libavcodec/bsf.h>
}

#include <optional>

#include "io/ffmpeg/carried.h"
#include "io/ffmpeg/filter.h"
#include "io/ffmpeg/muxer.h"

namespace stagekey::av {

// Puts one sound track in a file: untouched if the container's readers take its codec, and otherwise re-encoded.
class SoundWriter {
 public:
  // `origin` is the source's time at the file's zero, in seconds. `first` is the track's first packet, if known.
  SoundWriter(Muxer& muxer, const SoundTrack& track, double origin, const AVPacket* first);

  void write(const AVPacket& packet);
  void finish();

 private:
  void open_unwrapper();
  void open_codecs(const AVCodecParameters& source);
  void transcode(const AVPacket* packet);
  void encode_frames(AVFrame* decoded);
  void encode_frame(const AVFrame* frame);

  Muxer& muxer_;
  AVStream& stream_;
  AVRational source_clock_;
  int64_t origin_;                // On that clock.
  int64_t earliest_ = INT64_MIN;  // In samples. The container has no place for sound before it.
  int64_t next_sample_ = AV_NOPTS_VALUE;
  Owned<AVBSFContext, av_bsf_free> unwrapper_;  // Takes the broadcast headers off AAC.
  CodecPtr decoder_;
  std::optional<Filter> resampler_;
  CodecPtr encoder_;
};

}  // namespace stagekey::av
