#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "io/ffmpeg/sound_writer.h"
#include "io/ffmpeg/video_encoder.h"
#include "io/file_names.h"
#include "io/sinks.h"

namespace stagekey {
namespace {

av::Container container_of(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".mov") return av::Container::mov;
  if (extension == ".mkv") return av::Container::matroska;
  return extension == ".webm" ? av::Container::webm : av::Container::mp4;
}

class VideoSink : public Sink {
 public:
  VideoSink(const OutputOptions& options, SourceInfo info)
      : options_(options),
        info_(std::move(info)),
        muxer_(free_partial_name(options.path), container_of(options.path)) {}

  void write(const Frame& given) override {
    const Frame frame = with_integer_colour(given);
    if (!encoder_) start(frame);
    const auto ticks = [&](double seconds) { return std::llround(seconds / info_.time_base.value()); };
    last_pts_ = std::max<int64_t>(ticks(frame.seconds - origin_), last_pts_ + 1);
    const double duration = frame.duration > 0 ? frame.duration : 1 / info_.frame_rate.value();
    is_healthy_ = false;
    encoder_->encode(frame, last_pts_, std::max<int64_t>(1, ticks(duration)), to_muxer());
    if (frame.sound && !sound_.empty()) {
      for (const av::PacketPtr& packet : frame.sound->packets) sound_.at(packet->stream_index).write(*packet);
    }
    is_healthy_ = true;
  }

  void close() override {
    if (is_healthy_) {
      encoder_->finish(to_muxer());
      for (av::SoundWriter& track : sound_) track.finish();
    }
    muxer_.finish();
  }

  void publish() override {
    publish_file(muxer_.path(), options_.path, options_.overwrite);
    is_published_ = true;
  }

  SinkReport report() const override {
    return {.location = (is_published_ ? options_.path : muxer_.path()).string(),
            .format = encoder_ ? encoder_->description() : "",
            .alpha = alpha_convention(options_),
            .frames = muxer_.frames(),
            .sound_tracks = static_cast<int>(sound_.size())};
  }

 private:
  av::VideoEncoder::PacketHandler to_muxer() {
    return [this](av::PacketPtr packet) { muxer_.write(std::move(packet)); };
  }

  void start(const Frame& first) {
    if (options_.frames.first > 0 || first.seconds < 0) origin_ = first.seconds;
    const AVCodecContext& codec = encoder_.emplace(options_, info_, first).context();
    AVStream& video = muxer_.add_stream();
    av::check(avcodec_parameters_from_context(video.codecpar, &codec), "describe the video");
    video.time_base = codec.time_base;
    video.avg_frame_rate = codec.framerate;
    video.sample_aspect_ratio = codec.sample_aspect_ratio;
    // Apple's players take HEVC only under this name.
    if (codec.codec_id == AV_CODEC_ID_HEVC && muxer_.kind() != av::Container::matroska) {
      video.codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
    }
    if (info_.extras) {
      for (const SoundTrack& track : info_.extras->tracks) {
        sound_.emplace_back(muxer_, track, origin_, first_packet(first, static_cast<int>(sound_.size())));
      }
    }
    muxer_.start(info_.timecode);
  }

  // A clip that was cut without re-encoding can hide seconds of sound before its start. Only a codec's run-in counts.
  const AVPacket* first_packet(const Frame& frame, int track) const {
    constexpr double kLongestRunIn = 0.15;
    if (!frame.sound) return nullptr;
    const auto found = std::ranges::find_if(frame.sound->packets, [&](const av::PacketPtr& packet) {
      return packet->stream_index == track && av::start_of(*packet) >= origin_ - kLongestRunIn;
    });
    return found == frame.sound->packets.end() ? nullptr : found->get();
  }

  OutputOptions options_;
  SourceInfo info_;
  av::Muxer muxer_;
  std::optional<av::VideoEncoder> encoder_;
  std::vector<av::SoundWriter> sound_;
  double origin_ = 0;
  int64_t last_pts_ = -1;
  bool is_healthy_ = false;  // Whether the encoders have started and not failed.
  bool is_published_ = false;
};

}  // namespace

std::unique_ptr<Sink> open_video_sink(const OutputOptions& options, const SourceInfo& info) {
  return std::make_unique<VideoSink>(options, info);
}

}  // namespace stagekey
