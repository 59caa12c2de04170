#include "io/ffmpeg/decoder.h"

extern "C" {
#include <libavutil/cpu.h>
#include <libavutil/hwcontext.h>
}

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace stagekey::av {
namespace {

// Below this, starting a GPU and copying frames back costs more than it saves.
constexpr int64_t kFewestPixelsForHardware = int64_t{1280} * 720;
constexpr int kMostThreads = 8;  // Each holds frames of its own.

const AVCodec& choose_codec(const AVStream& stream, bool wants_alpha) {
  const AVCodecID id = stream.codecpar->codec_id;
  const AVCodec* codec = nullptr;
  // FFmpeg's own VP8 and VP9 decoders drop alpha.
  if (wants_alpha && av_dict_get(stream.metadata, "alpha_mode", nullptr, 0) != nullptr) {
    if (id == AV_CODEC_ID_VP8) codec = avcodec_find_decoder_by_name("libvpx");
    if (id == AV_CODEC_ID_VP9) codec = avcodec_find_decoder_by_name("libvpx-vp9");
  }
  if (codec == nullptr) codec = avcodec_find_decoder(id);
  if (codec == nullptr) fail("FFmpeg cannot decode its video ({})", avcodec_get_name(id));
  return *codec;
}

// Only codecs whose decoding is exact, so that the matte does not depend on the machine.
AVBufferRef* open_device(const AVCodecParameters& video) {
  if (video.codec_id != AV_CODEC_ID_H264 && video.codec_id != AV_CODEC_ID_HEVC && video.codec_id != AV_CODEC_ID_VP9) {
    return nullptr;
  }
  if (int64_t{video.width} * video.height < kFewestPixelsForHardware) return nullptr;
  AVBufferRef* device = nullptr;
  for (const AVHWDeviceType type :
       {AV_HWDEVICE_TYPE_VIDEOTOOLBOX, AV_HWDEVICE_TYPE_CUDA, AV_HWDEVICE_TYPE_D3D11VA, AV_HWDEVICE_TYPE_VAAPI}) {
    if (av_hwdevice_ctx_create(&device, type, nullptr, nullptr, 0) >= 0) break;
  }
  take_complaint();
  return device;
}

int download(FramePtr& frame) {
  if (frame->hw_frames_ctx == nullptr) return 0;
  FramePtr copy = new_frame();
  if (const int result = av_hwframe_transfer_data(copy.get(), frame.get(), 0); result < 0) return result;
  std::swap(copy, frame);
  return av_frame_copy_props(frame.get(), copy.get());
}

}  // namespace

Decoder::Decoder(const AVStream& stream, const Options& options) : stream_(stream), options_(options) {
  open(options.uses_hardware && !options.wants_alpha);
  const AVCodecID codec = stream.codecpar->codec_id;
  if (codec != AV_CODEC_ID_MPEG2VIDEO && codec != AV_CODEC_ID_H264 && codec != AV_CODEC_ID_HEVC) return;
  parser_context_.reset(allocated(avcodec_alloc_context3(nullptr)));
  check(avcodec_parameters_to_context(parser_context_.get(), stream.codecpar), "start the decoder");
  parser_.reset(allocated(av_parser_init(codec)));
  parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES;
}

bool Decoder::changes_size(const AVPacket& packet) {
  if (!parser_ || (packet.flags & AV_PKT_FLAG_KEY) == 0) return false;
  const Size before{parser_->width, parser_->height};
  uint8_t* unused = nullptr;
  int unused_size = 0;
  av_parser_parse2(parser_.get(), parser_context_.get(), &unused, &unused_size, packet.data, packet.size, 0, 0, 0);
  const bool has_new_header = av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr;
  return before.width > 0 && (has_new_header || before != Size{parser_->width, parser_->height});
}

void Decoder::open(bool uses_hardware) {
  context_.reset(allocated(avcodec_alloc_context3(&choose_codec(stream_, options_.wants_alpha))));
  check(avcodec_parameters_to_context(context_.get(), stream_.codecpar), "start the decoder");
  context_->pkt_timebase = stream_.time_base;
  context_->get_buffer2 = allocate_picture;
  // If the device cannot take this stream, FFmpeg's own choice of format goes on to a software one.
  if (uses_hardware) context_->hw_device_ctx = open_device(*stream_.codecpar);
  // Otherwise the missing part of a JPEG is made up.
  if (options_.is_one_picture) context_->err_recognition = AV_EF_EXPLODE;
  context_->thread_count = options_.is_one_picture ? 1 : std::min(av_cpu_count(), kMostThreads);
  check(avcodec_open2(context_.get(), nullptr, nullptr), "start the decoder");
}

int Decoder::allocate_picture(AVCodecContext* context, AVFrame* frame, int flags) {
  if (context->width > kMaxImageSide || context->height > kMaxImageSide) return AVERROR(ERANGE);
  return avcodec_default_get_buffer2(context, frame, flags);
}

int Decoder::run(const AVPacket* packet, std::vector<FramePtr>& frames) {
  int result = avcodec_send_packet(context_.get(), packet);
  while (result >= 0) {
    FramePtr frame = new_frame();
    result = avcodec_receive_frame(context_.get(), frame.get());
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return 0;
    if (result >= 0) result = download(frame);
    if (result < 0) break;
    if (frame->decode_error_flags != 0) return AVERROR_INVALIDDATA;
    frames.push_back(std::move(frame));
    has_begun_ = true;
  }
  return result;
}

void Decoder::decode(const AVPacket* packet, std::vector<FramePtr>& frames) {
  // A decoder may drop the frames that it holds back when the size changes.
  if (packet != nullptr && changes_size(*packet)) {
    decode(nullptr, frames);
    reset();
  }
  take_complaint();
  const bool is_on_trial = context_->hw_device_ctx != nullptr && !has_begun_;
  if (is_on_trial) untested_.emplace_back(packet != nullptr ? allocated(av_packet_clone(packet)) : nullptr);
  int result = run(packet, frames);
  if (result < 0 && is_on_trial && !has_begun_) {
    open(false);
    result = 0;
    for (const PacketPtr& again : std::exchange(untested_, {})) {
      if (result >= 0) result = run(again.get(), frames);
    }
  }
  if (has_begun_) untested_.clear();
  if (result >= 0) return;
  if (context_->width > 0 && context_->height > 0) check_image_size({context_->width, context_->height});
  const std::string cause = describe(result);
  if (cause.find("size") != std::string::npos && !has_begun_) {
    fail("{}; each side must be from 1 to {} pixels", cause, kMaxImageSide);
  }
  fail("a frame cannot be decoded: {}", cause);
}

void Decoder::reset() { avcodec_flush_buffers(context_.get()); }

}  // namespace stagekey::av
