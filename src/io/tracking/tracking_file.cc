#include "io/tracking/tracking_file.h"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "base/error.h"
#include "base/log.h"
#include "io/depth/text_file.h"
#include "io/depth/tum_folder.h"
#include "io/file_names.h"
#include "io/tracking/opentrackio.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;

struct Line {
  int number = 0;
  std::string words;
};

// Those that are neither blank nor comments.
std::vector<Line> read_lines(const fs::path& path) {
  constexpr size_t kMostBytes = size_t{1} << 30;
  std::string content = read_text(path, kMostBytes);
  const char ending = content.find('\n') == std::string::npos ? '\r' : '\n';
  std::istringstream file(std::move(content));
  std::vector<Line> lines;
  std::string words;
  for (int number = 1; std::getline(file, words, ending); ++number) {
    const size_t first = words.find_first_not_of(" \t\r,;");
    if (first != std::string::npos && std::string_view("#/`").find(words[first]) == std::string::npos)
      lines.push_back({number, words});
  }
  return lines;
}

template <class Value>
std::vector<Value> split(std::string words) {
  std::ranges::replace_if(
      words, [](char letter) { return letter == ',' || letter == ';' || letter == ':' || letter == '"'; }, ' ');
  std::istringstream fields(words);
  return {std::istream_iterator<Value>(fields), std::istream_iterator<Value>()};
}

// From x, y, z, qx, qy, qz and qw of a camera with a Lens's axes.
std::optional<Pose> lens_pose(const std::vector<double>& values) {
  if (values.size() != 7) return std::nullopt;
  const Pose pose{{values[0], values[1], values[2]}, {values[6], values[3], values[4], values[5]}};
  if (!(std::abs(glm::length(pose.rotation) - 1) < 0.1 && glm::length(pose.position) < 1e7)) return std::nullopt;
  return Pose{pose.position, glm::normalize(pose.rotation)} * kFromLensAxes.inverse();
}

RecordedTracking read_tum(const fs::path& path) {
  const std::vector<TumLine> lines = read_tum_list(path);
  const fs::path pictures = path.parent_path() / "rgb.txt";
  const double start = (exists(pictures) ? read_tum_list(pictures).front() : lines.front()).seconds;
  RecordedTracking tracking;
  for (const TumLine& line : lines) {
    const std::optional<Pose> pose = lens_pose(split<double>(line.rest));
    if (!pose)
      fail("in {}, the time {} must be followed by tx ty tz and a unit qx qy qz qw", path.string(), line.seconds);
    tracking.samples.push_back({line.seconds - start, *pose});
  }
  return tracking;
}

RecordedTracking read_stray(const fs::path& path) {
  const std::vector<Line> lines = read_lines(path);
  std::string titles = lines.empty() ? "" : lines.front().words;
  std::ranges::transform(titles, titles.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const std::vector<std::string> header = split<std::string>(titles);
  std::vector<size_t> columns;
  for (const char* name : {"x", "y", "z", "qx", "qy", "qz", "qw", "frame"}) {
    columns.push_back(std::ranges::find(header, name) - header.begin());
    if (columns.back() == header.size()) fail("{} has no column named {}", path.string(), name);
  }
  RecordedTracking tracking{.is_by_frame = true, .knows_floor = false};
  for (const Line& line : std::span(lines).subspan(1)) {
    const std::vector<double> fields = split<double>(line.words);
    if (fields.size() > header.size())
      fail("line {} of {} has more numbers than columns; use decimal points", line.number, path.string());
    std::vector<double> values;
    values.reserve(columns.size());
    for (const size_t column : columns) values.push_back(column < fields.size() ? fields[column] : NAN);
    const double frame = values.back();
    values.pop_back();
    const std::optional<Pose> pose = lens_pose(values);
    if (!pose || std::isnan(frame)) fail("line {} of {} is not a frame number and a pose", line.number, path.string());
    tracking.samples.push_back({frame, kFromYUp * *pose});
  }
  return tracking;
}

RecordedTracking read_opentrackio(const fs::path& path, const std::string& timecode) {
  const std::vector<int> start_code = split<int>(timecode);
  OpenTrackReader reader;
  std::vector<OpenTrackSample> samples;
  int bad_lines = 0;
  std::string first_fault;
  for (const auto& [number, words] : read_lines(path)) {
    try {
      samples.push_back(reader.read({reinterpret_cast<const uint8_t*>(words.data()), words.size()}, false));
    } catch (const Error& error) {
      samples.emplace_back();  // It still stands for its frame.
      if (bad_lines++ == 0) first_fault = text("line {}: {}", number, error.what());
    }
  }
  if (bad_lines > 0 && std::ranges::none_of(samples, [](const auto& sample) { return sample.tracking.has_value(); })) {
    fail("{} must have one OpenTrackIO sample a line; {}", path.string(), first_fault);
  }
  if (bad_lines > 0) warn(text("{}: skipped {} bad line(s); {}", path.string(), bad_lines, first_fault));
  if (!reader.lens_problem().empty()) warn(text("{}: {}", path.string(), reader.lens_problem()));

  const auto is_stamped = [](const OpenTrackSample& sample) { return sample.timestamp.has_value(); };
  RecordedTracking tracking{.is_by_frame = std::ranges::none_of(samples, is_stamped)};
  if (!tracking.is_by_frame) std::erase_if(samples, std::not_fn(is_stamped));
  std::ranges::stable_sort(samples, {}, &OpenTrackSample::timestamp);
  auto start = std::ranges::find_if(
      samples, [&](const auto& sample) { return sample.timecode && std::ranges::equal(*sample.timecode, start_code); });
  if (start == samples.end()) {
    start = samples.begin();
    if (!start_code.empty() && start != samples.end() && start->timecode) {
      warn(text("{} never has the clip's timecode {}, so they are taken to start together", path.string(), timecode));
    }
  }
  for (auto sample = samples.begin(); sample != samples.end(); ++sample) {
    if (!sample->tracking) continue;
    double& time = tracking.samples.emplace_back(*sample->tracking).seconds = static_cast<double>(sample - start);
    if (tracking.is_by_frame) continue;
    time = static_cast<double>(sample->timestamp->first - start->timestamp->first) +
           static_cast<double>(sample->timestamp->second - start->timestamp->second) / 1e9;
  }
  // Samples from before the sensor's size was first sent have the same lens.
  const auto first_lens =
      std::ranges::find_if(tracking.samples, [](const auto& sample) { return sample.lens.has_value(); });
  if (first_lens != tracking.samples.end()) {
    std::for_each(tracking.samples.begin(), first_lens,
                  [&](TrackingSample& sample) { sample.lens = first_lens->lens; });
  }
  return tracking;
}

}  // namespace

std::optional<fs::path> tracking_in(const fs::path& input) {
  for (const char* name : {"groundtruth.txt", "odometry.csv"}) {
    if (is_directory(input) && exists(input / name)) return input / name;
  }
  return std::nullopt;
}

RecordedTracking read_tracking(const fs::path& path, const std::string& timecode) {
  const fs::path file = tracking_in(path).value_or(path);
  const std::string extension = extension_of(file);
  RecordedTracking tracking;
  if (extension == ".txt") {
    tracking = read_tum(file);
  } else {
    tracking = extension == ".csv" ? read_stray(file) : read_opentrackio(file, timecode);
  }
  if (tracking.samples.empty()) fail("the tracking {} has no poses", file.string());
  std::ranges::stable_sort(tracking.samples, {}, &TrackingSample::seconds);
  return tracking;
}

}  // namespace stagekey
