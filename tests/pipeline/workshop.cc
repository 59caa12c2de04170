#include "workshop.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "frame/composite.h"
#include "frame/convert.h"
#include "frame/pixel.h"
#include "io/still.h"

namespace stagekey::test {
namespace {

constexpr std::array<float, 3> kWall{40, 190, 60};

class GreenScreenStream : public Stream {
 public:
  // The ball has as much red as green, so any excess of green is the wall showing through.
  void process(ImageView frame, const Look& /*look*/, MutableImageView output) override {
    with_layout(frame.format, [&]<class Channel, int kChannels> {
      for (int y = 0; y < frame.size.height; ++y) {
        for (int x = 0; x < frame.size.width; ++x)
          key(frame.row<Channel>(y) + x * kChannels, output.row<Channel>(y) + x * 4);
      }
    });
  }

  void reset() override {}
  Tensor read(const std::string& /*feature*/) const override { return {}; }
  void write_state(const std::string& /*state*/, const Tensor& /*values*/) override {}
  std::vector<StageTime> profile() const override { return {}; }

 private:
  template <class Channel>
  static void key(const Channel* in, Channel* out) {
    float alpha = 1 - 255 * (rescale<float>(in[1]) - rescale<float>(in[0])) / (kWall[1] - kWall[0]);
    if (alpha > 0.9F) alpha = 1;
    if (alpha < 0.1F) alpha = 0;
    for (int c = 0; c < 3; ++c) {
      out[c] = alpha == 0 || alpha == 1
                   ? in[c]
                   : rescale<Channel>((rescale<float>(in[c]) - (1 - alpha) * kWall[c] / 255) / alpha);
    }
    out[3] = rescale<Channel>(alpha);
  }
};

class GreenScreenEngine : public Engine {
 public:
  std::unique_ptr<Stream> open(const StreamOptions& /*options*/) const override {
    return std::make_unique<GreenScreenStream>();
  }
  std::string description() const override { return "green screen"; }
};

}  // namespace

Image scene_cut_out(int index) {
  Image image(kScene, PixelFormat::rgba8);
  for (int y = 0; y < kScene.height; ++y) {
    uint8_t* out = image.mutable_view().row<uint8_t>(y);
    for (int x = 0; x < kScene.width; ++x, out += 4) {
      // In quarters, which are clear of the stand-in's dead zones.
      const float alpha = std::round(std::clamp(24 - std::hypot(x - 28.0F - index * 3, y - 26.0F), 0.0F, 8.0F) / 2) / 4;
      out[0] = out[1] = 110 + x;
      out[2] = 60 + 2 * y;
      out[3] = rescale<uint8_t>(alpha);
    }
  }
  return image;
}

Image scene(int index) {
  Image wall(kScene, PixelFormat::rgba8);
  for (int y = 0; y < kScene.height; ++y) {
    for (int x = 0; x < kScene.width; ++x) std::ranges::copy(kWall, wall.mutable_view().row<uint8_t>(y) + 4 * x);
  }
  return convert(over(scene_cut_out(index).view(), wall.view()), PixelFormat::rgb8);
}

std::shared_ptr<const Engine> green_screen_engine() { return std::make_shared<GreenScreenEngine>(); }

Workshop::Workshop() : earlier_folder_(std::filesystem::current_path()) {
  current_path(folder.path());
  std::filesystem::create_directory("scene");
  for (int i = 0; i < kSceneFrames; ++i) folder.write(text("scene/{}.png", i), encode_png(scene(i)));
}

Workshop::~Workshop() { current_path(earlier_folder_); }

std::string Workshop::shell(const std::string& script) const {
  const ShellResult result = run_shell(folder.path(), script);
  if (result.status != 0) throw std::runtime_error(text("{} failed: {}", script, result.errors));
  return result.out;
}

std::string Workshop::ffmpeg(const std::string& arguments) const {
  return shell("ffmpeg -v error -xerror -nostdin -y " + arguments);
}

std::string Workshop::probe(const std::string& file, const std::string& streams, const std::string& entries) const {
  std::string values = shell(text("ffprobe -v error -select_streams {} -show_entries {} -of default=nw=1:nk=1 {}",
                                  streams, entries, quote(file)));
  std::ranges::replace(values, '\n', ' ');
  return values;
}

void Workshop::film(const std::string& arguments) const { ffmpeg("-framerate 25 -i scene/%d.png " + arguments); }

std::vector<Image> Workshop::decode(const std::string& file, Size size) const {
  // By way of planar RGB at the file's own depth, which swscale gets right.
  const std::string format = probe(file, "v:0", "stream=pix_fmt");
  const bool deep = format.find("le ") != std::string::npos || format.find("be ") != std::string::npos;
  const bool is_ycbcr = format.starts_with("yuv");
  const std::string bytes =
      ffmpeg(text("{} -i {} -map 0:v:0 -fps_mode passthrough -vf "
                  "scale=flags=bilinear+accurate_rnd+full_chroma_int,format={} -f rawvideo -pix_fmt {} -",
                  file.ends_with(".webm") ? "-c:v libvpx-vp9" : "", quote(file),
                  deep && !is_ycbcr ? "gbrap16le" : "gbrap", deep && !is_ycbcr ? "rgba64le" : "rgba"));
  const PixelFormat layout = integer_format(4, deep && !is_ycbcr);
  const ptrdiff_t stride = size.width * bytes_per_pixel(layout);
  if (bytes.size() % (stride * size.height) != 0) fail("{} is not {}x{}", file, size.width, size.height);
  std::vector<Image> frames;
  for (size_t at = 0; at < bytes.size(); at += stride * size.height) {
    copy_pixels({reinterpret_cast<const uint8_t*>(&bytes[at]), size, stride, layout},
                frames.emplace_back(size, layout).mutable_view());
  }
  return frames;
}

std::vector<double> Workshop::frame_times(const std::string& file) const {
  std::istringstream words(probe(file, "v:0", "frame=pts_time"));
  std::vector<double> times;
  for (double time = 0; words >> time;) times.push_back(time);
  return times;
}

std::vector<Frame> Workshop::read_input(const std::filesystem::path& path, const FrameRange& range) {
  const std::unique_ptr<Source> source = open_input(path, {});
  source->select(range);
  std::vector<Frame> frames;
  while (std::optional<Frame> frame = source->read()) frames.push_back(std::move(*frame));
  return frames;
}

JobResult Workshop::try_matte(const MatteRequest& request, const JobHooks& hooks) {
  EngineLoader engine(green_screen_engine());
  JobResult result;
  for (const MatteJob& job : plan_matte_jobs(request)) {
    if (result.failure.empty()) result = run_matte_job(job, engine, hooks);
  }
  return result;
}

JobResult Workshop::matte(const MatteRequest& request) {
  JobResult result = try_matte(request);
  if (!result.failure.empty()) fail("{}", result.failure);
  return result;
}

void Workshop::expect_scene(const std::vector<Frame>& frames, double tolerance) {
  ASSERT_EQ(frames.size(), kSceneFrames);
  for (int i = 0; i < kSceneFrames; ++i) {
    EXPECT_EQ(frames[i].index, i);
    EXPECT_LE(difference(frames[i].colour, scene(i)).mean, tolerance) << "frame " << i;
  }
}

std::string Workshop::files() const {
  return shell("find . -type f ! -path './scene/*' -printf '%P \\n' | LC_ALL=C sort | tr -d '\\n'");
}

}  // namespace stagekey::test
