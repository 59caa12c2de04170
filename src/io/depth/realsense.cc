#include "io/depth/realsense.h"

#include <algorithm>
#include <cmath>
#include <librealsense2/rs.hpp>
#include <tuple>

#include "base/error.h"
#include "base/stopwatch.h"
#include "frame/convert.h"
#include "frame/realsense_context.h"
#include "frame/registration.h"
#include "io/depth/stream_pairer.h"
#include "io/file_names.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLiveName = "realsense";
constexpr double kSilentCameraMs = 10000;

struct Stream {
  rs2::sensor sensor;
  rs2::video_stream_profile profile;
};

bool is_readable(const rs2::stream_profile& profile, rs2_stream kind) {
  constexpr std::array kColourFormats{RS2_FORMAT_RGB8, RS2_FORMAT_BGR8, RS2_FORMAT_RGBA8, RS2_FORMAT_BGRA8,
                                      RS2_FORMAT_YUYV};
  if (profile.stream_type() != kind) return false;
  return kind == RS2_STREAM_DEPTH ? profile.format() == RS2_FORMAT_Z16
                                  : std::ranges::count(kColourFormats, profile.format()) > 0;
}

// A camera offers many modes, and fewer over USB 2. This is the nearest to `wanted` at 30 frames a second.
std::optional<Stream> best_stream(const rs2::device& device, rs2_stream kind, Size wanted) {
  const auto badness = [&](const rs2::video_stream_profile& profile) {
    return std::tuple(std::abs(profile.fps() - 30),
                      std::abs(profile.width() - wanted.width) + std::abs(profile.height() - wanted.height),
                      profile.format() != RS2_FORMAT_RGB8);
  };
  std::optional<Stream> best;
  for (const rs2::sensor& sensor : device.query_sensors()) {
    for (const rs2::stream_profile& profile : sensor.get_stream_profiles()) {
      if (!is_readable(profile, kind)) continue;
      const rs2::video_stream_profile video(profile);
      if (!best || badness(video) < badness(best->profile)) best = Stream{sensor, video};
    }
  }
  return best;
}

Lens lens_of(const rs2::video_stream_profile& profile) {
  const rs2_intrinsics found = profile.get_intrinsics();
  if (!(found.fx > 0 && found.fy > 0)) fail("the RealSense {} stream has no calibration", profile.stream_name());
  Lens lens{{profile.width(), profile.height()}, found.fx, found.fy, found.ppx, found.ppy};
  // The three forms of Brown-Conrady differ only in products of tiny terms.
  if (found.model == RS2_DISTORTION_BROWN_CONRADY || found.model == RS2_DISTORTION_MODIFIED_BROWN_CONRADY ||
      found.model == RS2_DISTORTION_INVERSE_BROWN_CONRADY) {
    std::ranges::copy(found.coeffs, lens.distortion.begin());
  }
  return lens;
}

DepthCamera depth_camera_of(const Stream& depth, const Stream& colour) {
  const rs2_extrinsics pose = depth.profile.get_extrinsics_to(colour.profile);
  DepthCamera camera{lens_of(depth.profile)};
  for (int i = 0; i < 9; ++i) camera.rotation[i] = pose.rotation[i % 3 * 3 + i / 3];
  std::ranges::copy(pose.translation, camera.translation.begin());
  return camera;
}

// A copy, since librealsense has only a few buffers to lend.
Image copy_of(const rs2::video_frame& frame) {
  const rs2_format stored = frame.get_profile().format();
  PixelFormat format = frame.get_bytes_per_pixel() == 4 ? PixelFormat::rgba8 : PixelFormat::rgb8;
  if (stored == RS2_FORMAT_Z16) format = PixelFormat::grey16;
  const ImageView pixels{static_cast<const uint8_t*>(frame.get_data()),
                         {frame.get_width(), frame.get_height()},
                         frame.get_stride_in_bytes(),
                         format};
  const int bytes = frame.get_data_size();  // A software device gives none.
  if (pixels.stride < pixels.size.width * bytes_per_pixel(format) ||
      (bytes > 0 && bytes < pixels.stride * pixels.size.height)) {
    fail("a RealSense frame is smaller than its size says");
  }
  Image image(pixels.size, format);
  copy_pixels(pixels, image.mutable_view());
  if (format == PixelFormat::rgba8) image = convert(image, PixelFormat::rgb8);
  if (stored == RS2_FORMAT_BGR8 || stored == RS2_FORMAT_BGRA8) {
    for (int y = 0; y < pixels.size.height; ++y) {
      auto* row = image.mutable_view().row<uint8_t>(y);
      for (int x = 0; x < pixels.size.width; ++x) std::swap(row[3 * x], row[3 * x + 2]);
    }
  }
  return image;
}

class RealSenseSource : public Source {
 public:
  RealSenseSource(const rs2::device& device, Stream colour, Stream depth, const ReadOptions& options)
      : device_(device),
        is_live_(!device_.is<rs2::playback>()),
        is_cancelled_(options.is_cancelled),
        colour_(std::move(colour)),
        depth_(std::move(depth)),
        lens_(lens_of(colour_.profile)),
        depth_camera_(depth_camera_of(depth_, colour_)),
        metres_per_count_(depth_.sensor.get_option(RS2_OPTION_DEPTH_UNITS)),
        pairer_(is_live_, 1.0 / std::clamp(depth_.profile.fps(), 1, 20)) {}

  ~RealSenseSource() override {
    pairer_.close();
    for (const rs2::sensor& sensor : started_) {
      // A recording that has ended has stopped its sensors, and an unplugged camera has none: neither matters now.
      rs2_stop(sensor.get().get(), nullptr);
      rs2_close(sensor.get().get(), nullptr);
    }
  }

  void start() {
    if (is_live_) return start_sensors();
    rs2::playback recording(device_);
    recording.set_real_time(false);
    // Otherwise the first sensor to start would play past the other's first frames.
    recording.pause();
    start_sensors();
    recording.set_status_changed_callback([this](rs2_playback_status status) {
      if (status == RS2_PLAYBACK_STATUS_STOPPED) pairer_.close();
    });
    recording.resume();
  }

  std::optional<Frame> read() override {
    for (const Stopwatch waited; !pairer_.is_finished();) {
      if (is_cancelled_ && is_cancelled_()) return std::nullopt;
      if (std::optional<StreamPairer::Pair> pair = pairer_.take(std::chrono::milliseconds(100))) return frame_of(*pair);
      if (is_live_ && waited.elapsed_ms() > kSilentCameraMs) fail("the RealSense camera has stopped sending colour");
    }
    const std::scoped_lock lock(failure_mutex_);
    if (!failure_.empty()) fail("{}", failure_);
    return std::nullopt;
  }

  SourceInfo info() const override { return {.frame_rate = {std::max(1, colour_.profile.fps()), 1}}; }

 private:
  void start_sensors() {
    // On a D405, one sensor gives both.
    const auto name = [](const Stream& stream) {
      return std::string_view(stream.sensor.get_info(RS2_CAMERA_INFO_NAME));
    };
    if (name(colour_) == name(depth_)) return start_sensor(depth_.sensor, {depth_.profile, colour_.profile});
    start_sensor(depth_.sensor, {depth_.profile});
    start_sensor(colour_.sensor, {colour_.profile});
  }

  void start_sensor(const rs2::sensor& sensor, const std::vector<rs2::stream_profile>& profiles) {
    sensor.open(profiles);
    started_.push_back(sensor);
    sensor.start([this](const rs2::frame& frame) { receive(frame); });
  }

  void receive(const rs2::frame& frame) noexcept {
    try {
      const rs2_format format = frame.get_profile().format();
      TimedImage picture{frame.get_timestamp() / 1000,
                         copy_of(format == RS2_FORMAT_YUYV ? yuy_decoder_.process(frame) : frame)};
      if (format == RS2_FORMAT_Z16) return pairer_.add_depth(std::move(picture));
      pairer_.add_colour(std::move(picture));
    } catch (const std::exception& error) {
      const std::scoped_lock lock(failure_mutex_);
      failure_ = error.what();
      pairer_.close();
    }
  }

  Frame frame_of(const StreamPairer::Pair& pair) {
    if (index_ == 0) first_seconds_ = pair.colour.seconds;
    // A camera's clock can step back as it settles, and outputs need times that rise.
    const double tick = info().time_base.value();
    ticks_ = std::max<int64_t>(ticks_ + 1, std::llround((pair.colour.seconds - first_seconds_) / tick));
    Frame frame{
        .index = index_++, .seconds = static_cast<double>(ticks_) * tick, .colour = pair.colour.image, .lens = lens_};
    if (pair.depth) frame.depth = register_depth({pair.depth->image, metres_per_count_}, depth_camera_, lens_);
    return frame;
  }

  rs2::device device_;
  bool is_live_;
  std::function<bool()> is_cancelled_;
  Stream colour_;
  Stream depth_;
  Lens lens_;
  DepthCamera depth_camera_;
  float metres_per_count_;
  rs2::yuy_decoder yuy_decoder_;
  StreamPairer pairer_;
  std::vector<rs2::sensor> started_;
  std::mutex failure_mutex_;
  std::string failure_;
  int64_t index_ = 0;
  int64_t ticks_ = -1;
  double first_seconds_ = 0;
};

rs2::device find_camera(const std::string& name) {
  const std::string serial = name.substr(std::min(name.size(), kLiveName.size() + 1));
  for (const rs2::device& device : rs2::context().query_devices()) {
    if (serial.empty() || serial == device.get_info(RS2_CAMERA_INFO_SERIAL_NUMBER)) return device;
  }
  fail("no RealSense camera{} is connected", serial.empty() ? "" : " with the serial number " + serial);
}

bool names_camera(const fs::path& input) {
  const std::string name = input.string();
  return (name == kLiveName || name.starts_with(std::string(kLiveName) + ":")) && !exists(input);
}

}  // namespace

bool names_realsense(const fs::path& input) { return extension_of(input) == ".bag" || names_camera(input); }

std::unique_ptr<Source> open_realsense_device(const rs2::device& device, const ReadOptions& options) {
  keep_realsense_running();
  const std::optional<Stream> colour = best_stream(device, RS2_STREAM_COLOR, {1920, 1080});
  const std::optional<Stream> depth = best_stream(device, RS2_STREAM_DEPTH, {848, 480});
  if (!colour) fail("the RealSense input has no RGB, BGR or YUYV colour stream");
  if (!depth) fail("the RealSense input has no Z16 depth stream");
  auto source = std::make_unique<RealSenseSource>(device, *colour, *depth, options);
  source->start();
  return source;
}

std::unique_ptr<Source> open_realsense(const fs::path& input, const ReadOptions& options) {
  try {
    keep_realsense_running();
    if (names_camera(input)) return open_realsense_device(find_camera(input.string()), options);
    if (!exists(input)) fail("{}: no such file", input.string());
    return open_realsense_device(rs2::context().load_device(input.string()), options);
  } catch (const rs2::error& error) {
    fail("librealsense cannot open {}: {}", input.string(), error.what());
  }
}

}  // namespace stagekey
