#include "io/pictures.h"

#include <algorithm>
#include <deque>
#include <future>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "frame/convert.h"
#include "io/exr.h"
#include "io/ffmpeg/carried.h"
#include "io/file_names.h"
#include "io/still.h"
#include "io/timecode.h"
#include "io/video_reader.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;

struct Still {
  Frame frame;
  SourceInfo info;
};

Still read_still(const fs::path& path, std::optional<PixelFormat> format) {
  if (extension_of(path) == ".exr") {
    SourceInfo info;
    Frame frame = read_exr(path, info);
    if (format) frame.colour = convert(frame.colour, *format);
    return {std::move(frame), info};
  }
  const std::unique_ptr<Source> file = open_video(path, format, {.uses_hardware = false});
  std::optional<Frame> frame = file->read();
  if (!frame) fail("{} holds no picture", path.string());
  return {std::move(*frame), file->info()};
}

class PictureList : public Source {
 public:
  PictureList(std::vector<fs::path> files, std::optional<PixelFormat> format, const ReadOptions& options, bool is_still)
      : files_(std::move(files)), format_(format), end_(std::ssize(files_)) {
    if (files_.empty()) fail("there are no pictures to read");
    Still first = read_still(files_.front(), format);
    info_ = first.info;
    info_.frame_rate = options.frame_rate;
    info_.time_base = {options.frame_rate.denominator, options.frame_rate.numerator};
    info_.frame_count = end_;
    info_.is_still = is_still;
    info_.first_number = number_in(files_.front());
    if (std::ranges::adjacent_find(files_, std::greater_equal{}, number_in) == files_.end()) {
      auto extras = std::make_shared<FileExtras>();
      if (info_.extras) av_frame_copy_props(extras->side_data.get(), info_.extras->side_data.get());
      std::ranges::transform(files_, std::back_inserter(extras->numbers), number_in);
      info_.extras = std::move(extras);
    }
    ahead_.push_back(std::async(std::launch::deferred, [still = std::move(first)] { return still; }));
  }

  SourceInfo info() const override { return info_; }

  std::optional<Frame> read() override {
    const int64_t lead = pictures_at_once();
    while (std::ssize(ahead_) < std::min(lead, end_ - index_)) {
      ahead_.push_back(std::async(std::launch::async, read_still, files_[index_ + ahead_.size()], format_));
    }
    if (ahead_.empty()) return std::nullopt;
    std::future<Still> next = std::move(ahead_.front());
    ahead_.pop_front();
    Frame frame = next.get().frame;
    frame.index = index_++;
    frame.duration = info_.time_base.value();
    frame.seconds = static_cast<double>(frame.index) * frame.duration;
    return frame;
  }

  void select(const FrameRange& range) override {
    if (range.first > 0) ahead_.clear();
    index_ = range.first;
    info_.timecode = advance_timecode(info_.timecode, info_.frame_rate, range.first);
    if (range.last) end_ = std::min(end_ - 1, *range.last) + 1;
  }

 private:
  std::vector<fs::path> files_;
  std::optional<PixelFormat> format_;
  SourceInfo info_;
  int64_t index_ = 0;
  int64_t end_;
  std::deque<std::future<Still>> ahead_;  // From index_ on.
};

void warn_of_gap(const std::vector<fs::path>& files) {
  const auto gap = std::ranges::adjacent_find(files, [](int64_t a, int64_t b) { return b > a + 1; }, number_in);
  if (gap == files.end()) return;
  warn(text("the numbers jump after {}; in a video the frames follow one another with no gap", gap->string()));
}

}  // namespace

std::vector<fs::path> files_of(const fs::path& path) {
  if (path == "-") return {path};
  if (is_directory(path)) {
    std::vector<fs::path> images = list_images(path);
    if (images.empty()) fail("the folder {} holds no pictures", path.string());
    return images;
  }
  if (exists(path)) return {path};
  const std::optional<NumberedPath> pattern = NumberedPath::parse(path);
  if (!pattern) fail("{}: no such file or folder", path.string());
  std::vector<fs::path> files;
  for (const auto& [number, file] : pattern->existing()) files.push_back(file);
  if (files.empty()) fail("no file matches {}", path.string());
  return files;
}

std::unique_ptr<Source> open_pictures(const fs::path& path, std::optional<PixelFormat> format,
                                      const ReadOptions& options) {
  std::vector<fs::path> files = files_of(path);
  const bool is_one_file = files.front() == path;
  if (is_one_file && extension_of(path) != ".exr") return open_video(path, format, options);
  warn_of_gap(files);
  return std::make_unique<PictureList>(std::move(files), format, options, is_one_file);
}

std::unique_ptr<Source> open_picture_list(std::vector<fs::path> files, std::optional<PixelFormat> format,
                                          const ReadOptions& options) {
  return std::make_unique<PictureList>(std::move(files), format, options, false);
}

Image read_picture(const fs::path& path, PixelFormat format) { return read_still(path, format).frame.colour; }

}  // namespace stagekey
