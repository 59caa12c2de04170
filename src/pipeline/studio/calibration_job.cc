#include "pipeline/studio/calibration_job.h"

#include <algorithm>

#include "base/error.h"
#include "base/shared_library.h"
#include "frame/convert.h"
#include "io/file_names.h"
#include "io/output_file.h"
#include "io/still.h"
#include "pipeline/studio/clip_tracking.h"
#include "pipeline/studio/studio.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;

constexpr int kEnoughFrames = 300;

std::unique_ptr<Calibrator> load_calibrator() {
  const SharedLibrary module(beside_program(STAGEKEY_CALIBRATE_MODULE), "Stagekey's calibration module");
  return std::unique_ptr<Calibrator>(module.find<decltype(stagekey_new_calibrator)>("stagekey_new_calibrator")());
}

std::string to_svg(const Image& board, double pixel_millimetres) {
  const auto [width, height] = board.size();
  std::string file = text(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}mm" height="{}mm" viewBox="0 0 {} {}">)"
                          R"(<rect width="100%" height="100%" fill="white"/><path d=")",
                          width * pixel_millimetres, height * pixel_millimetres, width, height);
  for (int y = 0; y < height; ++y) {
    const uint8_t* row = board.view().row<uint8_t>(y);
    for (const uint8_t* end = row; end != row + width;) {
      const uint8_t* start = std::find(end, row + width, 0);
      end = std::find(start, row + width, 255);
      if (start != end) file += text("M{} {}H{}v1H{}z", start - row, y, end - row, start - row);
    }
  }
  return file + "\"/></svg>\n";
}

// The zoom that was held while the board was filmed, if the tracker gives one.
std::optional<double> steady_zoom(const ClipTracking& tracking, const std::vector<double>& times, double delay) {
  std::vector<double> zooms;
  for (const double time : times) {
    if (const std::optional<double> zoom = tracking.at(time + delay).sample.zoom) zooms.push_back(*zoom);
  }
  if (zooms.empty()) return std::nullopt;
  std::ranges::sort(zooms);
  if (zooms.back() - zooms.front() > std::max(0.01 * zooms.back(), 0.002)) {
    fail("the zoom in {} changes from {} to {}; film the board once for each zoom", tracking.file().string(),
         zooms.front(), zooms.back());
  }
  return zooms[zooms.size() / 2];
}

}  // namespace

Calibration run_calibration(const CalibrationJob& job, const JobHooks& hooks) {
  Studio studio;
  if (exists(job.studio_file)) read_studio_file(job.studio_file, studio_settings(studio));
  const std::unique_ptr<Source> source = open_input(job.clip, job.input_options);
  const SourceInfo info = source->info();
  std::optional<ClipTracking> tracking;
  if (const auto file = ClipTracking::choose(job.tracking, job.clip)) tracking.emplace(*file, info, 0);

  const std::unique_ptr<Calibrator> calibrator = load_calibrator();
  const std::optional<int64_t> total = job.frames.last ? *job.frames.last + 1 : info.frame_count;
  const int64_t stride = std::max<int64_t>(1, (total.value_or(0) - job.frames.first) / kEnoughFrames);
  std::optional<double> start;
  std::vector<double> times;
  while (const std::optional<Frame> frame = source->read()) {
    if (frame->index > job.frames.last.value_or(INT64_MAX)) break;
    if (hooks.is_interrupted && hooks.is_interrupted()) fail("interrupted");
    if (hooks.progress) hooks.progress(frame->index + 1, total);
    if (!start) start = frame->seconds;
    if (frame->index < job.frames.first || frame->index % stride != 0) continue;
    const double time = tracking ? tracking->time_of(frame->index, frame->seconds - *start) : 0;
    if (calibrator->add_frame(convert(frame->colour, PixelFormat::grey8).view(), time)) times.push_back(time);
  }

  TrackerPath path;
  if (tracking) {
    path = [&](double time) {
      const TrackedSample found = tracking->at(time);
      return TrackerPose{found.sample.pose, tracking->covers(time) && !found.is_lost};
    };
  }
  Calibration result;
  try {
    result = calibrator->solve(path, job.square_metres);
  } catch (const Error& error) {
    fail("cannot calibrate from {}{}: {}", job.clip.string(), tracking ? " and " + tracking->file().string() : "",
         error.what());
  }
  Rig& rig = studio.rig;
  rig.lens = result.lens;
  if (result.mount) {
    if (const auto zoom = steady_zoom(*tracking, times, result.mount->delay)) rig.zoom_table[*zoom] = result.lens;
    save_mount(job.studio_file, {.delay = result.mount->delay, .offset = result.mount->offset});
  }
  save_lens(job.studio_file, rig);
  return result;
}

Image draw_board(int pixels) {
  const int margin = pixels / 3;
  const Size inner{kBoardSquares.width * pixels, kBoardSquares.height * pixels};
  Image board({inner.width + 2 * margin, inner.height + 2 * margin}, PixelFormat::grey8);
  std::fill_n(board.mutable_view().data, board.view().stride * board.size().height, 255);
  load_calibrator()->draw_board(board.mutable_view().crop({margin, margin, inner}));
  return board;
}

void write_board(const fs::path& path, bool overwrite) {
  const bool is_svg = extension_of(path) == ".svg";
  if (!is_svg && extension_of(path) != ".png")
    fail<UsageError>("cannot write the board as {}; use .svg or .png", path.string());
  const int pixels = is_svg ? 24 : 336;  // Both put the markers' cells on whole pixels.
  const Image board = draw_board(pixels);
  replace_file(path, is_svg ? to_svg(board, 1000 * kBoardSquareMetres / pixels) : encode_png(board), overwrite);
}

}  // namespace stagekey
