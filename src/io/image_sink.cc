#include <algorithm>
#include <cmath>
#include <deque>
#include <future>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "frame/composite.h"
#include "frame/convert.h"
#include "io/exr.h"
#include "io/file_names.h"
#include "io/output_file.h"
#include "io/sinks.h"
#include "io/still.h"
#include "io/timecode.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;

std::string encode_image(Frame frame, const OutputOptions& options, const SourceInfo& info, bool deep) {
  const Codec codec = codec_of(options);
  if (codec == Codec::exr) {
    if (options.content == Content::picture && channel_count(frame.colour.format()) == 4) {
      frame.colour = make_opaque(frame.colour.view());
    }
    return encode_exr(frame, info);
  }
  frame = with_integer_colour(frame);
  if (codec == Codec::jpeg) return encode_jpeg(frame.colour, info);
  const int colours = options.content == Content::key ? 1 : 3;
  return encode_png(convert(frame.colour, integer_format(options.content == Content::cut_out ? 4 : colours, deep)),
                    frame.tags, info);
}

// One file a frame, or a single picture. Every file keeps its unfinished name until the last is written.
class ImageSink : public Sink {
 public:
  ImageSink(const OutputOptions& options, SourceInfo info)
      : options_(options), info_(std::move(info)), is_sequence_(NumberedPath::parse(options.path)) {
    const int64_t wanted = options.frames.last ? *options.frames.last - options.frames.first : 1;
    if (wanted > 0 && !info_.is_still && info_.frame_count.value_or(1) > 1) require_sequence();
    OutputOptions partial = options;
    int attempt = 1;
    do {
      partial.path = partial_name(options.path, attempt++);
    } while (!files_in_the_way(partial, info_).empty());
    partial_ = partial.path;
    const OutputFile trial(name_at(partial_, 0));
  }

  void write(const Frame& frame) override {
    if (first_seconds_) {
      require_sequence();
    } else {
      deep_ = options_.bits ? *options_.bits > 8 : is_deep(frame.colour.format());
      first_seconds_ = frame.seconds;
    }
    SourceInfo info = info_;
    info.timecode = advance_timecode(info.timecode, info.frame_rate,
                                     std::llround((frame.seconds - *first_seconds_) * info.frame_rate.value()));
    encoding_.push_back(std::async(std::launch::async, encode_image, frame, options_, info, deep_));
    if (std::ssize(encoding_) >= pictures_at_once()) store_next();
  }

  void close() override {
    while (!encoding_.empty()) store_next();
  }

  void publish() override {
    for (int64_t i = 0; i < stored_; ++i)
      publish_file(name_at(partial_, i), name_at(options_.path, i), options_.overwrite);
    is_published_ = true;
    if (is_sequence_ && !options_.frames.last && is_taken(name_at(options_.path, stored_))) {
      warn(text("{} and any frames after it are left from an earlier sequence",
                name_at(options_.path, stored_).string()));
    }
  }

  SinkReport report() const override {
    const Codec codec = codec_of(options_);
    const std::string integers = codec == Codec::jpeg ? "JPEG" : text("{}-bit PNG", deep_ ? 16 : 8);
    return {.location = (is_published_ ? options_.path : partial_).string(),
            .format = codec == Codec::exr ? "half-float linear EXR" : integers,
            .alpha = alpha_convention(options_),
            .frames = stored_};
  }

 private:
  void require_sequence() const {
    if (is_sequence_) return;
    const fs::path& path = options_.path;
    fail<UsageError>("{} can hold one frame only: use a name such as {}, or choose one with --frames N:N",
                     path.string(), (path.parent_path() / path.stem() / ("%04d" + path.extension().string())).string());
  }

  fs::path name_at(const fs::path& pattern, int64_t position) const {
    return is_sequence_ ? NumberedPath::parse(pattern)->at(file_number(info_, options_.frames.first + position))
                        : pattern;
  }

  void store_next() {
    // A failure drops the later frames too, so that the sequence has no gap.
    std::deque<std::future<std::string>> encoding = std::exchange(encoding_, {});
    write_new_file(name_at(partial_, stored_), encoding.front().get());
    ++stored_;
    encoding.pop_front();
    encoding_ = std::move(encoding);
  }

  OutputOptions options_;
  SourceInfo info_;
  bool is_sequence_;
  fs::path partial_;
  bool deep_ = false;
  std::deque<std::future<std::string>> encoding_;
  std::optional<double> first_seconds_;
  int64_t stored_ = 0;
  bool is_published_ = false;
};

}  // namespace

std::unique_ptr<Sink> open_image_sink(const OutputOptions& options, const SourceInfo& info) {
  return std::make_unique<ImageSink>(options, info);
}

}  // namespace stagekey
