#include "io/ffmpeg/frame_stream.h"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <algorithm>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/log.h"

namespace stagekey::av {
namespace {

AVRational usual_frame_rate(const Demuxer& demuxer, const ReadOptions& options) {
  AVStream& video = demuxer.video();
  const AVRational guess = av_guess_frame_rate(&demuxer.container(), &video, nullptr);
  const auto is_plausible = [](AVRational rate) { return rate.num > 0 && rate.den > 0 && av_q2d(rate) < 1000; };
  if (demuxer.is_image()) return rational(options.frame_rate);
  if (is_plausible(guess)) return guess;
  return is_plausible(video.avg_frame_rate) ? video.avg_frame_rate : rational(options.frame_rate);
}

// The container may ask for a crop beyond the codec's own.
void crop(const AVCodecParameters& video, AVFrame& frame) {
  const AVPacketSideData* tag =
      av_packet_side_data_get(video.coded_side_data, video.nb_coded_side_data, AV_PKT_DATA_FRAME_CROPPING);
  if (tag == nullptr || tag->size < 16) return;
  frame.crop_top = AV_RL32(tag->data);
  frame.crop_bottom = AV_RL32(tag->data + 4);
  frame.crop_left = AV_RL32(tag->data + 8);
  frame.crop_right = AV_RL32(tag->data + 12);
  check(av_frame_apply_cropping(&frame, AV_FRAME_CROP_UNALIGNED), "crop as the file asks");
}

}  // namespace

FrameStream::FrameStream(const std::filesystem::path& path, const ReadOptions& options, bool wants_alpha)
    : demuxer_(path, options),
      decoder_(demuxer_.video(), {options.uses_hardware, wants_alpha, demuxer_.is_image()}),
      frame_rate_(usual_frame_rate(demuxer_, options)),
      usual_duration_(std::max<int64_t>(1, av_rescale_q(1, av_inv_q(frame_rate_), demuxer_.video().time_base))) {
  const AVFormatContext& container = demuxer_.container();
  for (const AVStream* stream : std::span(container.streams, container.nb_streams)) {
    const AVCodecParameters& codec = *stream->codecpar;
    if (codec.codec_type != AVMEDIA_TYPE_AUDIO) continue;
    if (codec.sample_rate > 0 && avcodec_find_decoder(codec.codec_id) != nullptr) {
      sound_streams_.push_back(stream);
    } else {
      warn(text("track {} of {} holds sound that FFmpeg cannot read, and is left out", stream->index, path.string()));
    }
  }
  sound_.resize(sound_streams_.size());
  if (demuxer_.has_free_clock() && container.start_time != AV_NOPTS_VALUE) clock_shift_ = -container.start_time;
}

const AVFrame* FrameStream::peek() {
  while (ready_.empty() && !has_ended_) advance();
  return ready_.empty() ? nullptr : ready_.front().get();
}

FramePtr FrameStream::take() {
  if (peek() == nullptr) return nullptr;
  FramePtr frame = std::move(ready_.front());
  ready_.pop_front();
  return frame;
}

void FrameStream::advance() {
  PacketPtr packet;
  try {
    packet = demuxer_.read();
    if (packet) follow_clock(*packet);
    if (packet) check_for_loss(*packet);
  } catch (const Error& error) {
    damage_ = error.what();
    packet.reset();
  }
  if (packet) {
    if (packet->stream_index != demuxer_.video().index) return keep_sound(std::move(packet));
    // A recording of a broadcast starts anywhere, with frames that depend on ones that were never recorded.
    has_key_frame_ = has_key_frame_ || (packet->flags & AV_PKT_FLAG_KEY) != 0;
    if (!has_key_frame_ && demuxer_.has_free_clock()) return;
  }
  has_ended_ = !packet;
  std::vector<FramePtr> frames;
  try {
    decoder_.decode(packet.get(), frames);
  } catch (const Error& error) {
    if (damage_.empty()) damage_ = error.what();
    has_ended_ = true;
  }
  accept(frames);
  if (has_ended_) deinterlace(nullptr);
}

void FrameStream::accept(std::vector<FramePtr>& frames) {
  for (FramePtr& frame : frames) {
    const int64_t expected = last_pts_ ? *last_pts_ + last_duration_ : 0;
    frame->pts = frame->best_effort_timestamp == AV_NOPTS_VALUE ? expected : frame->best_effort_timestamp;
    if (frame->pts < wanted_from_) continue;
    // Frames are stored out of order, so a cut can leave some that come after a missing one.
    if (!damage_.empty() && last_pts_ && frame->pts > expected + last_duration_ / 2) return;
    if (last_pts_ && frame->pts <= *last_pts_) frame->pts = *last_pts_ + 1;
    if (frame->duration <= 0) frame->duration = usual_duration_;
    last_pts_ = frame->pts;
    last_duration_ = frame->duration;
    crop(*demuxer_.video().codecpar, *frame);
    deinterlace(std::move(frame));
  }
}

// One progressive frame for each interlaced one, at the same time. A null frame ends the stream.
void FrameStream::deinterlace(FramePtr frame) {
  const auto filter = [&](AVFrame* input) {
    for (FramePtr& result : deinterlacer_->process(input)) {
      // The filter counts in half ticks.
      result->pts /= 2;
      result->duration /= 2;
      ready_.push_back(std::move(result));
    }
  };
  if (deinterlacer_ && (!frame || !deinterlacer_->accepts(*frame))) {
    filter(nullptr);
    deinterlacer_.reset();
  }
  if (!frame) return;
  if (!deinterlacer_ && (frame->flags & AV_FRAME_FLAG_INTERLACED) != 0) {
    deinterlacer_.emplace(*frame, "bwdif=mode=send_frame:deint=interlaced");
  }
  if (deinterlacer_) return filter(frame.get());
  ready_.push_back(std::move(frame));
}

// A broadcast stream flags a packet near any break in its numbering, which a harmless splice has too. Frames were lost
// only if time is missing as well.
void FrameStream::check_for_loss(const AVPacket& packet) {
  if (packet.stream_index != demuxer_.video().index || packet.dts == AV_NOPTS_VALUE) return;
  constexpr int kPacketsNearby = 3;
  suspect_packets_ = (packet.flags & AV_PKT_FLAG_CORRUPT) != 0 ? kPacketsNearby : std::max(0, suspect_packets_ - 1);
  const int64_t expected = std::exchange(next_dts_, packet.dts + std::max(packet.duration, usual_duration_));
  if (has_key_frame_ && suspect_packets_ > 0 && expected != AV_NOPTS_VALUE &&
      packet.dts > expected + usual_duration_ / 2) {
    fail("frames are missing");
  }
}

// Starts a free clock at zero, and closes up its jumps.
void FrameStream::follow_clock(AVPacket& packet) {
  packet.time_base = demuxer_.container().streams[packet.stream_index]->time_base;
  if (!demuxer_.has_free_clock()) return;
  const auto microseconds = [&](int64_t ticks) { return av_rescale_q(ticks, packet.time_base, AV_TIME_BASE_Q); };
  if (packet.dts != AV_NOPTS_VALUE) {
    const int64_t time = microseconds(packet.dts);
    int64_t& expected = expected_time_.try_emplace(packet.stream_index, time + clock_shift_).first->second;
    const int64_t jump = time + clock_shift_ - expected;
    if (jump < -microseconds(packet.duration) - AV_TIME_BASE / 50 || jump > int64_t{10} * AV_TIME_BASE)
      clock_shift_ -= jump;
    expected = time + clock_shift_ + microseconds(packet.duration);
  }
  const int64_t shift = av_rescale_q(clock_shift_, AV_TIME_BASE_Q, packet.time_base);
  if (packet.pts != AV_NOPTS_VALUE) packet.pts += shift;
  if (packet.dts != AV_NOPTS_VALUE) packet.dts += shift;
}

void FrameStream::keep_sound(PacketPtr packet) {
  const auto stream = std::ranges::find(sound_streams_, packet->stream_index, &AVStream::index);
  if (stream == sound_streams_.end()) return;
  if (packet->pts == AV_NOPTS_VALUE) packet->pts = packet->dts;
  packet->stream_index = static_cast<int>(stream - sound_streams_.begin());
  sound_[packet->stream_index].push_back(std::move(packet));
}

void FrameStream::seek(int64_t timestamp) {
  // Some containers index by decoding time and keep sound ahead of its picture, so this aims a second early.
  demuxer_.seek(timestamp - av_rescale_q(1, {1, 1}, demuxer_.video().time_base));
  decoder_.reset();
  deinterlacer_.reset();
  ready_.clear();
  for (auto& packets : sound_) packets.clear();
  last_pts_.reset();
  wanted_from_ = timestamp;
  has_ended_ = false;
}

Sound FrameStream::take_sound(double seconds) {
  Sound sound;
  for (auto& packets : sound_) {
    // The margin keeps a packet that starts with a frame on that frame's side, however both were rounded.
    for (; !packets.empty() && start_of(*packets.front()) < seconds - 1e-7; packets.pop_front()) {
      sound.packets.push_back(std::move(packets.front()));
    }
  }
  return sound;
}

void FrameStream::read_sound_until(double seconds) {
  constexpr double kLongestLag = 5;
  const auto has_arrived = [&](const auto& packets) {
    return !packets.empty() && start_of(*packets.back()) >= seconds;
  };
  try {
    while (!has_ended_ && !std::ranges::all_of(sound_, has_arrived)) {
      PacketPtr packet = demuxer_.read();
      if (!packet) break;
      follow_clock(*packet);
      has_ended_ = start_of(*packet) > seconds + kLongestLag;
      keep_sound(std::move(packet));
    }
  } catch (const Error& error) {
    warn(text("the input is damaged just after the last frame wanted, so its sound may stop early: {}", error.what()));
  }
  has_ended_ = true;
  damage_.clear();
  ready_.clear();
}

std::vector<SoundTrack> FrameStream::sound_tracks() const {
  std::vector<SoundTrack> tracks;
  for (const AVStream* stream : sound_streams_) {
    SoundTrack track{ParametersPtr(allocated(avcodec_parameters_alloc())), stream->time_base, {}, stream->disposition};
    check(avcodec_parameters_copy(track.parameters.get(), stream->codecpar), "copy a sound track");
    for (const char* key : {"language", "title"}) {
      if (const AVDictionaryEntry* entry = av_dict_get(stream->metadata, key, nullptr, 0))
        track.labels[key] = entry->value;
    }
    tracks.push_back(std::move(track));
  }
  return tracks;
}

}  // namespace stagekey::av
