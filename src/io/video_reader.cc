#include "io/video_reader.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/error.h"
#include "frame/resize.h"
#include "io/ffmpeg/frame_stream.h"
#include "io/ffmpeg/pixels.h"
#include "io/file_names.h"
#include "io/timecode.h"

namespace stagekey {
namespace {

std::string name_of(const std::filesystem::path& path) { return path == "-" ? "standard input" : path.string(); }

class VideoReader : public Source {
 public:
  VideoReader(std::filesystem::path path, std::optional<PixelFormat> format, const ReadOptions& options)
      : path_(std::move(path)),
        options_(options),
        stream_(path_, options, format && channel_count(*format) == 4),
        keeps_first_size_(!format) {
    const AVFrame* first = stream_.peek();
    if (first == nullptr) fail("{}", stream_.damage().empty() ? "it holds no frames" : stream_.damage());
    describe(*first);
    format_ = format.value_or(integer_format(3, info_.bits > 8));
    size_ = {first->width, first->height};
    if (av::orientation_of(*first).transposes) std::swap(size_.width, size_.height);
  }

  SourceInfo info() const override { return info_; }

  std::optional<Frame> read() override {
    const av::FramePtr decoded = stream_.take();
    if (!decoded) {
      if (!stream_.damage().empty()) fail("{} is damaged at frame {}: {}", name_of(path_), index_, stream_.damage());
      return std::nullopt;
    }
    Frame frame{.index = index_++, .seconds = seconds(decoded->pts)};
    // Only the first frame of some streams carries the tag.
    if (av_frame_get_side_data(decoded.get(), AV_FRAME_DATA_DISPLAYMATRIX) != nullptr)
      orientation_ = av::orientation_of(*decoded);
    converter_.decode(*decoded, format_, orientation_, frame);
    if (keeps_first_size_ && frame.colour.size() != size_)
      frame.colour = conform(frame.colour, pixel_aspect_of(*decoded));

    const AVFrame* next = stream_.peek();
    frame.duration = seconds(next != nullptr ? next->pts - decoded->pts : decoded->duration);
    double sound_end = frame.seconds + frame.duration;
    if (next == nullptr && stream_.damage().empty()) sound_end = std::numeric_limits<double>::infinity();
    if (frame.index == last_) stream_.read_sound_until(sound_end);
    Sound sound = stream_.take_sound(sound_end);
    // Sound that was read late may still belong to frames that were skipped.
    std::erase_if(sound.packets,
                  [&](const av::PacketPtr& packet) { return av::start_of(*packet) < sound_start_ - 1e-7; });
    frame.sound = std::make_shared<const Sound>(std::move(sound));
    return frame;
  }

  void select(const FrameRange& range) override {
    if (!last_) last_ = range.last;
    if (range.first == 0 || stream_.peek() == nullptr) return;
    const double start = seconds(stream_.peek()->pts);
    if (const std::optional<int64_t> timestamp = find_timestamp(range.first)) {
      stream_.seek(*timestamp);
      if (stream_.peek() == nullptr || stream_.peek()->pts != *timestamp) fail("cannot seek in {}", name_of(path_));
      index_ = range.first;
    }
    for (; index_ < range.first && stream_.peek() != nullptr; ++index_)
      stream_.take_sound(seconds(stream_.take()->pts));
    if (stream_.peek() != nullptr) sound_start_ = seconds(stream_.peek()->pts);
    // By time, since a variable rate leaves some timecodes without a frame.
    const int64_t passed = std::llround(std::max(sound_start_ - start, 0.0) * info_.frame_rate.value());
    info_.timecode = advance_timecode(info_.timecode, info_.frame_rate, passed);
  }

 private:
  double seconds(int64_t ticks) const { return static_cast<double>(ticks) * info_.time_base.value(); }

  Fraction pixel_aspect_of(const AVFrame& frame) const {
    AVRational aspect = stream_.demuxer().video().sample_aspect_ratio;
    if (aspect.num <= 0 || aspect.den <= 0) aspect = frame.sample_aspect_ratio;
    constexpr double kWidest = 4;  // Beyond this the tag is a mistake.
    if (aspect.num <= 0 || aspect.den <= 0 || av_q2d(aspect) > kWidest || av_q2d(aspect) < 1 / kWidest) return {};
    av_reduce(&aspect.num, &aspect.den, aspect.num, aspect.den, std::numeric_limits<uint16_t>::max());
    return av::fraction(orientation_.transposes ? av_inv_q(aspect) : aspect);
  }

  // A later picture of another size, at the first one's size and shape of pixel.
  Image conform(const Image& picture, Fraction pixel_aspect) const {
    const double stretch = pixel_aspect.value() / info_.pixel_aspect.value();
    const int width = std::clamp(static_cast<int>(picture.size().width * stretch), 1, kMaxImageSide);
    return fit_inside(resize(picture, {width, picture.size().height}), size_);
  }

  void describe(const AVFrame& first) {
    const av::Demuxer& demuxer = stream_.demuxer();
    const av::PixelLayout layout = av::layout_of(first.format);
    orientation_ = av::orientation_of(first);
    auto extras = std::make_shared<FileExtras>();
    extras->tracks = stream_.sound_tracks();
    for (const AVFrameSideDataType type :
         {AV_FRAME_DATA_ICC_PROFILE, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL}) {
      const AVFrameSideData* tag = av_frame_get_side_data(&first, type);
      if (tag == nullptr || layout.is_grey) continue;
      AVFrame& holder = *extras->side_data;
      av::check(av_frame_side_data_clone(&holder.side_data, &holder.nb_side_data, tag, 0), "copy the colour tags");
    }
    const bool is_still = demuxer.is_image() && is_image_name(path_);
    info_ = {
        .frame_rate = av::fraction(stream_.frame_rate()),
        .time_base = av::fraction(demuxer.video().time_base),
        .pixel_aspect = pixel_aspect_of(first),
        .frame_count = is_still ? 1 : demuxer.estimate_frame_count(),
        .is_still = is_still,
        .bits = layout.bits,
        .is_grey = layout.is_grey,
        .has_alpha = layout.has_alpha || av_dict_get(demuxer.video().metadata, "alpha_mode", nullptr, 0) != nullptr,
        .sound_tracks = static_cast<int>(extras->tracks.size()),
        .timecode = demuxer.timecode(),
        .extras = std::move(extras)};
    // Phones put a second picture, such as a depth or gain map, after a JPEG's own.
    if (is_still) last_ = 0;
  }

  // Worth it only far into a file. A field-coded video has two packets to a frame, so it is decoded through instead.
  std::optional<int64_t> find_timestamp(int64_t index) const {
    const AVFieldOrder order = stream_.demuxer().video().codecpar->field_order;
    const bool may_be_fields = order != AV_FIELD_PROGRESSIVE && order != AV_FIELD_UNKNOWN;
    if (static_cast<double>(index) < 2 * info_.frame_rate.value() || may_be_fields || !is_regular_file(path_))
      return std::nullopt;
    try {
      return av::Demuxer(path_, options_).find_timestamp(index);
    } catch (const Error&) {
      return std::nullopt;  // Decoding through will meet the damage and say where it is.
    }
  }

  std::filesystem::path path_;
  ReadOptions options_;
  av::FrameStream stream_;
  av::PixelConverter converter_;
  bool keeps_first_size_;
  PixelFormat format_ = PixelFormat::rgb8;
  Size size_;
  Orientation orientation_;
  SourceInfo info_;
  int64_t index_ = 0;
  std::optional<int64_t> last_;
  double sound_start_ = -std::numeric_limits<double>::infinity();
};

}  // namespace

std::unique_ptr<Source> open_video(const std::filesystem::path& path, std::optional<PixelFormat> format,
                                   const ReadOptions& options) {
  try {
    return std::make_unique<VideoReader>(path, format, options);
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    fail("{}: {}", name_of(path), error.what());
  }
}

}  // namespace stagekey
