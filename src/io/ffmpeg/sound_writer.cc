#include "io/ffmpeg/sound_writer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/error.h"

namespace stagekey::av {
namespace {

bool is_matroska(Container kind) { return kind == Container::matroska || kind == Container::webm; }

// MOV and MP4 can name more codecs than editors and players read.
bool can_copy(const Muxer& muxer, AVCodecID codec) {
  constexpr std::array kCommon{AV_CODEC_ID_AAC, AV_CODEC_ID_ALAC, AV_CODEC_ID_AC3, AV_CODEC_ID_EAC3, AV_CODEC_ID_MP3};
  constexpr std::array kPlain{AV_CODEC_ID_PCM_S16LE, AV_CODEC_ID_PCM_S16BE, AV_CODEC_ID_PCM_S24LE,
                              AV_CODEC_ID_PCM_S24BE, AV_CODEC_ID_PCM_S32LE, AV_CODEC_ID_PCM_S32BE,
                              AV_CODEC_ID_PCM_F32LE, AV_CODEC_ID_PCM_F32BE};
  const bool is_common = std::ranges::find(kCommon, codec) != kCommon.end();
  const bool is_plain = std::ranges::find(kPlain, codec) != kPlain.end();
  switch (muxer.kind()) {
    case Container::mp4:
      return is_common;
    case Container::mov:
      return is_common || is_plain;
    case Container::webm:
      return codec == AV_CODEC_ID_OPUS || codec == AV_CODEC_ID_VORBIS;
    default:
      return is_common || (is_plain && codec != AV_CODEC_ID_PCM_F32BE) || codec == AV_CODEC_ID_OPUS ||
             codec == AV_CODEC_ID_VORBIS || codec == AV_CODEC_ID_FLAC || codec == AV_CODEC_ID_DTS;
  }
}

// The layouts that both Opus and AAC have, by number of channels.
constexpr std::array kSurroundLayouts{"mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1"};

CodecPtr choose_encoder(Container kind, const AVCodecParameters& source) {
  const int channels = source.ch_layout.nb_channels;
  const bool is_lossy = kind == Container::webm || kind == Container::mp4;
  const char* lossy_name = kind == Container::webm ? "libopus" : "aac";
  CodecPtr encoder = require_encoder(is_lossy ? lossy_name : "pcm_s24le");
  encoder->sample_fmt = AV_SAMPLE_FMT_S32;
  encoder->sample_rate = source.sample_rate;
  check(av_channel_layout_copy(&encoder->ch_layout, &source.ch_layout), "copy the channel layout");
  if (is_lossy) {
    if (std::cmp_greater(channels, kSurroundLayouts.size())) {
      fail("a sound track has {} channels, and this format holds 8; use .mov or .mkv", channels);
    }
    av_channel_layout_uninit(&encoder->ch_layout);
    av_channel_layout_from_string(&encoder->ch_layout, kSurroundLayouts.at(std::max(channels, 1) - 1));
    encoder->sample_fmt = kind == Container::webm ? AV_SAMPLE_FMT_FLT : AV_SAMPLE_FMT_FLTP;
    if (kind == Container::webm || source.sample_rate != 44100) encoder->sample_rate = 48000;
    encoder->bit_rate = int64_t{96000} * channels;
  }
  encoder->time_base = {1, encoder->sample_rate};
  encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  check(avcodec_open2(encoder.get(), nullptr, nullptr), "start the sound encoder");
  return encoder;
}

}  // namespace

SoundWriter::SoundWriter(Muxer& muxer, const SoundTrack& track, double origin, const AVPacket* first)
    : muxer_(muxer),
      stream_(muxer.add_stream()),
      source_clock_(track.time_base),
      origin_(std::llround(origin / av_q2d(track.time_base))) {
  AVCodecParameters& parameters = *stream_.codecpar;
  if (can_copy(muxer, track.parameters->codec_id)) {
    check(avcodec_parameters_copy(&parameters, track.parameters.get()), "copy a sound track");
    parameters.codec_tag = 0;
    // Matroska does this itself.
    if (parameters.codec_id == AV_CODEC_ID_AAC && parameters.extradata_size == 0 && !is_matroska(muxer.kind()))
      open_unwrapper();
  } else {
    open_codecs(*track.parameters);
    check(avcodec_parameters_from_context(&parameters, encoder_.get()), "describe a sound track");
  }
  stream_.time_base = {1, parameters.sample_rate};
  stream_.disposition = track.disposition;
  for (const auto& [key, value] : track.labels) av_dict_set(&stream_.metadata, key.c_str(), value.c_str(), 0);
  if (!is_matroska(muxer.kind())) return;
  // Matroska has no times before zero. An encoder's run-in goes there as the codec's delay.
  if (!encoder_ && first != nullptr && first->pts < origin_ && parameters.codec_id != AV_CODEC_ID_OPUS) {
    parameters.initial_padding = static_cast<int>(av_rescale_q(origin_ - first->pts, source_clock_, stream_.time_base));
  }
  earliest_ = -parameters.initial_padding - parameters.sample_rate / 2000;
}

void SoundWriter::open_unwrapper() {
  AVBSFContext* filter = nullptr;
  check(av_bsf_list_parse_str("aac_adtstoasc", &filter), "copy AAC sound");
  unwrapper_.reset(filter);
  check(avcodec_parameters_copy(filter->par_in, stream_.codecpar), "copy AAC sound");
  check(av_bsf_init(filter), "copy AAC sound");
}

void SoundWriter::open_codecs(const AVCodecParameters& source) {
  decoder_.reset(allocated(avcodec_alloc_context3(avcodec_find_decoder(source.codec_id))));
  check(avcodec_parameters_to_context(decoder_.get(), &source), "start the sound decoder");
  decoder_->pkt_timebase = source_clock_;
  check(avcodec_open2(decoder_.get(), nullptr, nullptr), "start the sound decoder");
  encoder_ = choose_encoder(muxer_.kind(), source);
}

void SoundWriter::write(const AVPacket& packet) {
  if (encoder_) return transcode(&packet);
  PacketPtr copy(allocated(av_packet_clone(&packet)));
  // A packet with no header is a scrap from where the recording began.
  if (unwrapper_ &&
      (av_bsf_send_packet(unwrapper_.get(), copy.get()) < 0 || av_bsf_receive_packet(unwrapper_.get(), copy.get()) < 0))
    return;
  const AVRational samples{1, stream_.codecpar->sample_rate};
  int length = av_get_audio_frame_duration2(stream_.codecpar, packet.size);
  const auto stated_length = static_cast<int>(av_rescale_q(packet.duration, source_clock_, samples));
  if (length == 0) length = stated_length;
  // This recovers exact sample counts from a clock that ticks in milliseconds.
  copy->pts = packet.pts == AV_NOPTS_VALUE
                  ? std::max<int64_t>(next_sample_, 0)
                  : av_rescale_delta(source_clock_, packet.pts - origin_, samples, length, &next_sample_, samples);
  next_sample_ = copy->pts + length;
  copy->duration = stated_length > 0 ? stated_length : length;
  copy->time_base = samples;
  copy->stream_index = stream_.index;
  if (copy->pts >= earliest_) muxer_.write(std::move(copy));
}

void SoundWriter::transcode(const AVPacket* packet) {
  // A packet that does not decode becomes silence, since the resampler fills gaps.
  if (avcodec_send_packet(decoder_.get(), packet) < 0) return;
  const FramePtr decoded = new_frame();
  while (avcodec_receive_frame(decoder_.get(), decoded.get()) >= 0) {
    decoded->pts = decoded->pts == AV_NOPTS_VALUE
                       ? std::max<int64_t>(next_sample_, 0)
                       : av_rescale_q(decoded->pts - origin_, source_clock_, {1, decoded->sample_rate});
    next_sample_ = decoded->pts + decoded->nb_samples;
    if (!resampler_ || !resampler_->accepts(*decoded)) {
      const int block = encoder_->frame_size > 0 ? encoder_->frame_size : 1024;
      resampler_.emplace(*decoded, text("aresample=async=1,aformat=f={}:r={}:cl={},asetnsamples=n={}:p=0",
                                        av_get_sample_fmt_name(encoder_->sample_fmt), encoder_->sample_rate,
                                        name_of(encoder_->ch_layout), block));
    }
    encode_frames(decoded.get());
  }
}

void SoundWriter::encode_frames(AVFrame* decoded) {
  for (const FramePtr& frame : resampler_->process(decoded)) encode_frame(frame.get());
}

void SoundWriter::encode_frame(const AVFrame* frame) {
  encode(*encoder_, frame, [&](PacketPtr packet) {
    packet->time_base = encoder_->time_base;
    packet->stream_index = stream_.index;
    if (packet->pts >= earliest_) muxer_.write(std::move(packet));
  });
}

void SoundWriter::finish() {
  if (!encoder_) return;
  transcode(nullptr);
  if (resampler_) encode_frames(nullptr);
  encode_frame(nullptr);
}

}  // namespace stagekey::av
