#include "io/ffmpeg/muxer.h"

#include <array>
#include <utility>

#include "base/error.h"

namespace stagekey::av {
namespace {

constexpr double kMostSecondsAtRisk = 0.5;
constexpr int64_t kMostBytesAtRisk = 1 << 20;

ByteStreamPtr byte_stream(OutputFile& file) {
  const auto write = [](void* target, const uint8_t* bytes, int size) {
    return static_cast<OutputFile*>(target)->write({bytes, static_cast<size_t>(size)}) ? size : AVERROR(EIO);
  };
  const auto seek = [](void* target, int64_t offset, int whence) -> int64_t {
    return whence == AVSEEK_SIZE ? AVERROR(ENOSYS) : static_cast<OutputFile*>(target)->seek(offset, whence);
  };
  constexpr int kBufferBytes = 1 << 18;
  return ByteStreamPtr(allocated(avio_alloc_context(static_cast<uint8_t*>(allocated(av_malloc(kBufferBytes))),
                                                    kBufferBytes, 1, &file, nullptr, write, seek)));
}

AVFormatContext* new_container(Container kind) {
  // In Container's order.
  constexpr std::array kNames{"mov", "mp4", "matroska", "webm"};
  capture_log();
  AVFormatContext* container = nullptr;
  check(avformat_alloc_output_context2(&container, nullptr, kNames.at(static_cast<size_t>(kind)), nullptr),
        "make the file");
  return container;
}

}  // namespace

Muxer::Muxer(const std::filesystem::path& path, Container kind)
    : file_(path), kind_(kind), bytes_(byte_stream(file_)), container_(new_container(kind), avformat_free_context) {
  container_->pb = bytes_.get();
  // FFmpeg would otherwise move the picture to make room for sound that starts before zero.
  container_->avoid_negative_ts = AVFMT_AVOID_NEG_TS_DISABLED;
}

AVStream& Muxer::add_stream() {
  held_.emplace_back();
  return *allocated(avformat_new_stream(container_.get(), nullptr));
}

void Muxer::start(const std::string& timecode) {
  Settings settings;
  if (kind_ == Container::mov || kind_ == Container::mp4) {
    // Fragments while it grows, and an ordinary file once it is closed. The movie's clock is the video's own, since
    // the start and the length are stated on it.
    const int ticks = container_->streams[0]->time_base.den;
    settings = {{"movflags", "+hybrid_fragmented+frag_custom+delay_moov+default_base_moof+write_colr"},
                {"use_editlist", "1"},
                {"movie_timescale", std::to_string(ticks * divide_up(1000, ticks))}};
  }
  if (!timecode.empty()) av_dict_set(&container_->metadata, "timecode", timecode.c_str(), 0);
  take_complaint();
  check_write(avformat_write_header(container_.get(), Dictionary(settings).pointer()));
  is_open_ = true;
}

void Muxer::write(PacketPtr packet) {
  const AVStream& stream = *container_->streams[packet->stream_index];
  av_packet_rescale_ts(packet.get(), packet->time_base, stream.time_base);
  packet->time_base = stream.time_base;
  PacketPtr& held = held_[stream.index];
  if (held) packet->pts = std::max(packet->pts, held->pts + 1);
  packet->dts = packet->pts;
  // A fragment starts where the durations before it add up to, so each must be exact.
  if (held) held->duration = packet->pts - held->pts;
  std::swap(held, packet);
  if (!packet) return;
  send(std::move(packet));
  const bool is_due = sent_.seconds - safe_.seconds >= kMostSecondsAtRisk || unsafe_bytes_ >= kMostBytesAtRisk;
  if (stream.index == 0 && is_due) make_whole();
}

void Muxer::send(PacketPtr packet) {
  if (packet->stream_index == 0) {
    ++sent_.frames;
    sent_.seconds += static_cast<double>(packet->duration) * av_q2d(packet->time_base);
  }
  unsafe_bytes_ += packet->size;
  check_write(av_interleaved_write_frame(container_.get(), packet.get()));
}

void Muxer::make_whole() {
  check_write(av_interleaved_write_frame(container_.get(), nullptr));
  // The first request makes a MOV write only its header.
  for (int i = 0; i < (safe_.frames == 0 ? 2 : 1); ++i) check_write(av_write_frame(container_.get(), nullptr));
  avio_flush(bytes_.get());
  check_write(bytes_->error);
  sent_.bytes = avio_tell(bytes_.get());
  safe_ = sent_;
  unsafe_bytes_ = 0;
}

void Muxer::finish() {
  if (!is_open_) return;
  for (PacketPtr& held : held_) {
    if (held) send(std::move(held));
  }
  if (sent_.frames == 0) return file_.cut(0);
  make_whole();
  check_write(av_write_trailer(container_.get()));
  is_open_ = false;
  file_.close();
}

void Muxer::check_write(int result) {
  if (result >= 0 && bytes_->error == 0) return;
  is_open_ = false;
  file_.cut(safe_.bytes);
  file_.check();
  fail("cannot write {}: {}", path().string(), describe(result));
}

}  // namespace stagekey::av
