#include "io/depth/tum_folder.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/error.h"
#include "io/depth/depth_pictures.h"
#include "io/depth/text_file.h"
#include "io/depth/wrapped_source.h"
#include "io/pictures.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;

constexpr float kMetresPerCount = 1.0F / 5000;
// A little over one frame of the benchmark's cameras.
constexpr double kMostSecondsApart = 0.04;

struct Moment {
  double seconds = 0;
  bool has_depth = false;
};

// The files hold no lens, but the benchmark's folders are named after their cameras.
std::optional<Lens> benchmark_lens(const fs::path& folder) {
  constexpr Size kSize{640, 480};
  const std::string name = canonical(folder).filename().string();
  if (name.find("freiburg1") != std::string::npos) return Lens{kSize, 517.3, 516.5, 318.6, 255.3};
  if (name.find("freiburg2") != std::string::npos) return Lens{kSize, 520.9, 521.0, 325.1, 249.7};
  if (name.find("freiburg3") != std::string::npos) return Lens{kSize, 535.4, 539.2, 320.1, 247.6};
  return std::nullopt;
}

const TumLine& nearest(const std::vector<TumLine>& lines, double seconds) {
  const auto after = std::ranges::lower_bound(lines, seconds, {}, &TumLine::seconds);
  if (after == lines.begin()) return *after;
  const auto before = after - 1;
  return after == lines.end() || seconds - before->seconds < after->seconds - seconds ? *before : *after;
}

class TumSource : public WrappedSource {
 public:
  TumSource(std::unique_ptr<Source> pairs, std::vector<Moment> moments, const std::optional<Lens>& lens)
      : WrappedSource(std::move(pairs)), moments_(std::move(moments)), lens_(lens) {}

  std::optional<Frame> read() override {
    std::optional<Frame> frame = inner_->read();
    if (!frame) return frame;
    const auto index = static_cast<size_t>(frame->index);
    frame->seconds = moments_[index].seconds;
    frame->duration = index + 1 < moments_.size() ? moments_[index + 1].seconds - frame->seconds : 0;
    frame->lens = lens_;
    if (!moments_[index].has_depth) frame->depth.reset();
    return frame;
  }

  SourceInfo info() const override {
    SourceInfo info = inner_->info();
    info.time_base = SourceInfo().time_base;
    info.first_number = 0;
    if (moments_.back().seconds > 0) {
      const double rate = static_cast<double>(moments_.size() - 1) / moments_.back().seconds;
      info.frame_rate = {static_cast<int>(std::clamp(std::round(rate), 1.0, 1000.0)), 1};
    }
    return info;
  }

 private:
  std::vector<Moment> moments_;
  std::optional<Lens> lens_;
};

}  // namespace

bool is_tum_folder(const fs::path& folder) {
  return is_directory(folder) && (exists(folder / "rgb.txt") || exists(folder / "depth.txt"));
}

std::vector<TumLine> read_tum_list(const fs::path& path) {
  constexpr size_t kMostBytes = 1 << 28;
  std::string content = read_text(path, kMostBytes);
  if (content.find('\n') == std::string::npos) std::ranges::replace(content, '\r', '\n');
  std::istringstream file(content);
  std::vector<TumLine> lines;
  std::string words;
  for (int number = 1; std::getline(file, words); ++number) {
    words.erase(words.find_last_not_of(" \t\r") + 1);
    if (words.empty() || words[words.find_first_not_of(" \t\r")] == '#') continue;
    std::istringstream fields(words);
    TumLine& line = lines.emplace_back();
    if (!(fields >> line.seconds) || std::isspace(fields.peek()) == 0 || !std::getline(fields >> std::ws, line.rest)) {
      fail("line {} of {} must be a time in seconds, a space and a value", number, path.string());
    }
  }
  if (lines.empty()) fail("{} lists nothing", path.string());
  std::ranges::stable_sort(lines, {}, &TumLine::seconds);
  return lines;
}

std::unique_ptr<Source> open_tum_folder(const fs::path& folder, const ReadOptions& options) {
  const std::vector<TumLine> colours = read_tum_list(folder / "rgb.txt");
  const std::vector<TumLine> depths = read_tum_list(folder / "depth.txt");
  const double tick = SourceInfo().time_base.value();
  std::vector<fs::path> colour_files;
  std::vector<fs::path> depth_files;
  std::vector<Moment> moments;
  for (const TumLine& colour : colours) {
    const TumLine& depth = nearest(depths, colour.seconds);
    colour_files.push_back(folder / colour.rest);
    depth_files.push_back(folder / depth.rest);
    moments.push_back({std::round((colour.seconds - colours.front().seconds) / tick) * tick,
                       std::abs(depth.seconds - colour.seconds) <= kMostSecondsApart});
  }
  if (std::ranges::none_of(moments, &Moment::has_depth)) {
    fail("in {}, no time in depth.txt is within {} s of one in rgb.txt", folder.string(), kMostSecondsApart);
  }
  auto pairs = pair_with_depth(open_picture_list(std::move(colour_files), PixelFormat::rgb8, options),
                               open_picture_list(depth_files, PixelFormat::grey16, options), kMetresPerCount,
                               depth_files.front());
  return std::make_unique<TumSource>(std::move(pairs), std::move(moments), benchmark_lens(folder));
}

}  // namespace stagekey
