#include "io/ffmpeg/demuxer.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>
#include <vector>

#include "base/error.h"

namespace stagekey::av {
namespace {

ByteStreamPtr byte_stream(StandardInput& input) {
  const auto read = [](void* source, uint8_t* buffer, int size) {
    const int64_t count = static_cast<StandardInput*>(source)->read({buffer, static_cast<size_t>(size)});
    return count == 0 ? AVERROR_EOF : static_cast<int>(count);
  };
  const auto seek = [](void* source, int64_t offset, int whence) -> int64_t {
    return whence == AVSEEK_SIZE ? AVERROR(ENOSYS) : static_cast<StandardInput*>(source)->seek(offset, whence);
  };
  constexpr int kBufferBytes = 1 << 16;
  return ByteStreamPtr(
      allocated(avio_alloc_context(static_cast<uint8_t*>(allocated(av_malloc(kBufferBytes))), kBufferBytes, 0, &input,
                                   read, nullptr, input.can_seek() ? +seek : nullptr)));
}

std::span<AVStream*> streams_of(const AVFormatContext& container) { return {container.streams, container.nb_streams}; }

bool is_main_picture(const AVStream& stream) {
  return stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
         (stream.disposition & (AV_DISPOSITION_ATTACHED_PIC | AV_DISPOSITION_TIMED_THUMBNAILS)) == 0;
}

void check_declared_sizes(const AVFormatContext& container) {
  for (const AVStream* stream : streams_of(container)) {
    const Size size{stream->codecpar->width, stream->codecpar->height};
    if (is_main_picture(*stream) && size.width > 0 && size.height > 0) check_image_size(size);
  }
}

}  // namespace

Demuxer::Demuxer(const std::filesystem::path& path, const ReadOptions& options) {
  capture_log();
  take_complaint();
  open(path, options);
  // Probing decodes, so sizes are checked first, and an image file, which needs no probing, is left to our own decoder.
  check_declared_sizes(*container_);
  take_complaint();
  if (!is_image() || bytes_) {
    check(avformat_find_stream_info(container_.get(), nullptr), "read it");
    damage_ = take_complaint(container_.get());
    check_declared_sizes(*container_);
  }
  choose_video();
}

void Demuxer::open(const std::filesystem::path& path, const ReadOptions& options) {
  if (path == "-") {
    standard_input_ = std::make_unique<StandardInput>(options.is_cancelled);
    bytes_ = byte_stream(*standard_input_);
  }
  // A name is only ever a file's name, whatever colons or percent signs it holds, and a playlist stays off the network.
  const std::string url = bytes_ ? "" : "file:" + path.string();
  Dictionary settings({{"protocol_whitelist", "file"},
                       {"pattern_type", "none"},
                       {"framerate", text("{}/{}", options.frame_rate.numerator, options.frame_rate.denominator)}});
  AVFormatContext* container = allocated(avformat_alloc_context());
  container->pb = bytes_.get();
  check(avformat_open_input(&container, url.c_str(), nullptr, settings.pointer()), "read it as video or as a picture");
  container_.reset(container);
}

void Demuxer::choose_video() {
  for (const AVStreamGroup* group : std::span(container_->stream_groups, container_->nb_stream_groups)) {
    if (group->type == AV_STREAM_GROUP_PARAMS_TILE_GRID)
      fail("it is a picture in tiles (HEIC); export it as JPEG or PNG");
  }
  const auto rank = [](const AVStream& stream) {
    return std::tuple(stream.nb_frames != 1, (stream.disposition & AV_DISPOSITION_DEFAULT) != 0,
                      int64_t{stream.codecpar->width} * stream.codecpar->height);
  };
  for (AVStream* stream : streams_of(*container_)) {
    if (is_main_picture(*stream) && (video_ == nullptr || rank(*stream) > rank(*video_))) video_ = stream;
  }
  if (video_ == nullptr) fail("it holds no video");
  for (AVStream* stream : streams_of(*container_)) {
    if (stream != video_ && stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO) stream->discard = AVDISCARD_ALL;
  }
}

bool Demuxer::is_image() const {
  const std::string_view name = container_->iformat->name;
  return name == "image2" || name.ends_with("_pipe");
}

PacketPtr Demuxer::read() {
  PacketPtr packet = new_packet();
  take_complaint();
  const int result = av_read_frame(container_.get(), packet.get());
  if (result < 0 && result != AVERROR_EOF) fail("{}", describe(result));
  // Matroska steps over damage, and stops at a cut, with no sign but a line in the log.
  const bool only_logs = std::string_view(container_->iformat->name).starts_with("matroska");
  if (const std::string complaint = take_complaint(container_.get()); only_logs && !complaint.empty())
    fail("{}", complaint);
  if (result == AVERROR_EOF) {
    if (only_logs && !damage_.empty()) fail("{}", damage_);
    check_complete();
    return nullptr;
  }
  const bool is_video = packet->stream_index == video_->index;
  // In a broadcast stream the flag alone does not prove damage.
  if ((packet->flags & AV_PKT_FLAG_CORRUPT) != 0 && !has_free_clock()) {
    fail("{} is cut short", is_video ? "a frame" : "a track beside the picture");
  }
  if (is_video && packet->dts != AV_NOPTS_VALUE) video_end_ = packet->dts + 1;
  return packet;
}

void Demuxer::check_complete() const {
  if (container_->pb != nullptr && container_->pb->error < 0) fail("{}", describe(container_->pb->error));
  // A MOV or MP4 lists its frames in the header, but ends quietly when it is cut between two of them.
  const int listed = avformat_index_get_entries_count(video_);
  if (std::string_view(container_->iformat->name).starts_with("mov") && listed > 0) {
    const AVIndexEntry& last = *avformat_index_get_entry(video_, listed - 1);
    const bool has_size = (container_->pb->seekable & AVIO_SEEKABLE_NORMAL) != 0;
    if (last.pos + last.size > (has_size ? avio_size(container_->pb) : container_->pb->pos)) fail("it is cut short");
  }
  // An AVI counts its ticks in the header. Other containers notice a cut themselves.
  if (std::string_view(container_->iformat->name) == "avi" && video_end_ + 1 < video_->nb_frames &&
      video_->nb_frames < (1 << 30)) {
    fail("it ends after {} of its {} frames", video_end_, video_->nb_frames);
  }
}

std::optional<int64_t> Demuxer::find_timestamp(int64_t index) {
  constexpr int64_t kDeepestReordering = 32;
  if (has_free_clock() || (container_->iformat->flags & AVFMT_NOTIMESTAMPS) != 0) return std::nullopt;
  std::vector<int64_t> times;
  while (std::ssize(times) <= index + kDeepestReordering) {
    const PacketPtr packet = read();
    if (!packet) break;
    if (packet->stream_index != video_->index || (packet->flags & AV_PKT_FLAG_DISCARD) != 0) continue;
    if (packet->pts == AV_NOPTS_VALUE) return std::nullopt;
    times.push_back(packet->pts);
  }
  std::ranges::sort(times);
  if (std::ssize(times) <= index || std::ranges::adjacent_find(times) != times.end()) return std::nullopt;
  return times[index];
}

void Demuxer::seek(int64_t timestamp) {
  check(av_seek_frame(container_.get(), video_->index, timestamp, AVSEEK_FLAG_BACKWARD), "seek");
}

std::optional<int64_t> Demuxer::estimate_frame_count() const {
  if (video_->nb_frames > 0) return video_->nb_frames;
  if (container_->duration <= 0 || video_->avg_frame_rate.den == 0) return std::nullopt;
  return av_rescale_q(container_->duration, AV_TIME_BASE_Q, av_inv_q(video_->avg_frame_rate));
}

std::string Demuxer::timecode() const {
  std::vector<const AVDictionary*> places{video_->metadata, container_->metadata};
  for (const AVStream* stream : streams_of(*container_)) places.push_back(stream->metadata);
  for (const AVDictionary* place : places) {
    if (const AVDictionaryEntry* entry = av_dict_get(place, "timecode", nullptr, 0)) return entry->value;
  }
  return {};
}

}  // namespace stagekey::av
