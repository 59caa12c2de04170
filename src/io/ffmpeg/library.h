#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
}

#include <map>
#include <memory>
#include <new>
#include <string>
#include <string_view>

#include "frame/source.h"

// Ownership and errors for FFmpeg's C objects.
namespace stagekey::av {

template <auto kFree>
struct Freer {
  template <class Object>
  void operator()(Object* object) const {
    kFree(&object);
  }
};

template <class Object, auto kFree>
using Owned = std::unique_ptr<Object, Freer<kFree>>;

void free_byte_stream(AVIOContext** stream);

using FramePtr = Owned<AVFrame, av_frame_free>;
using PacketPtr = Owned<AVPacket, av_packet_free>;
using CodecPtr = Owned<AVCodecContext, avcodec_free_context>;
using ParametersPtr = Owned<AVCodecParameters, avcodec_parameters_free>;
using BufferPtr = Owned<AVBufferRef, av_buffer_unref>;
using ByteStreamPtr = Owned<AVIOContext, free_byte_stream>;

template <class Object>
Object* allocated(Object* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

inline FramePtr new_frame() { return FramePtr(allocated(av_frame_alloc())); }
inline PacketPtr new_packet() { return PacketPtr(allocated(av_packet_alloc())); }
inline AVRational rational(Fraction fraction) { return {fraction.numerator, fraction.denominator}; }
inline Fraction fraction(AVRational rational) { return {rational.num, rational.den}; }

// In seconds.
inline double start_of(const AVPacket& packet) { return static_cast<double>(packet.pts) * av_q2d(packet.time_base); }

using Settings = std::map<std::string, std::string>;

// Settings in the form that FFmpeg's functions take.
class Dictionary {
 public:
  explicit Dictionary(const Settings& settings);
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;
  ~Dictionary() { av_dict_free(&entries_); }

  AVDictionary** pointer() { return &entries_; }

 private:
  AVDictionary* entries_ = nullptr;
};

// Stops FFmpeg printing. Its error messages are kept for take_complaint instead.
void capture_log();

// The last error that FFmpeg logged on this thread since the last call, or nothing. With `sender`, only that object's.
std::string take_complaint(const void* sender = nullptr);

// An error code in words.
std::string describe(int code);

// Gives back `result`, unless it is an error: then fails with "cannot <action>: <cause>".
int check(int result, std::string_view action);

// Calls `use(packet)` with each packet that the encoder has ready after taking `frame`. A null frame ends the stream.
template <class Use>
void encode(AVCodecContext& encoder, const AVFrame* frame, const Use& use) {
  check(avcodec_send_frame(&encoder, frame), "encode");
  while (true) {
    PacketPtr packet = new_packet();
    const int result = avcodec_receive_packet(&encoder, packet.get());
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return;
    check(result, "encode");
    use(std::move(packet));
  }
}

// A context for the named encoder, yet to be opened. Null if this FFmpeg lacks it.
CodecPtr find_encoder(const std::string& name);
// The same, but fails instead.
CodecPtr require_encoder(const std::string& name);

}  // namespace stagekey::av
