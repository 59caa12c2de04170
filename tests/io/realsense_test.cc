#include "io/depth/realsense.h"

#include <gmock/gmock.h>

#include <atomic>
#include <librealsense2/hpp/rs_internal.hpp>
#include <librealsense2/rs.hpp>
#include <thread>

#include "frame/convert.h"
#include "frame/realsense_context.h"
#include "frame/registration.h"
#include "io/depth/depth_input.h"
#include "support/errors.h"
#include "support/images.h"
#include "support/shared_data.h"
#include "support/temp_folder.h"

namespace stagekey::test {
namespace {

namespace fs = std::filesystem;

std::atomic<int> frames_lent = 0;

// librealsense's own stand-in for a camera.
class SoftwareCamera {
 public:
  explicit SoftwareCamera(const Lens& lens, rs2_format colour_format = RS2_FORMAT_RGB8,
                          const rs2_extrinsics& pose = {{1, 0, 0, 0, 1, 0, 0, 0, 1}, {}}) {
    const auto [width, height] = lens.size;
    const rs2_intrinsics intrinsics{width,
                                    height,
                                    static_cast<float>(lens.cx),
                                    static_cast<float>(lens.cy),
                                    static_cast<float>(lens.fx),
                                    static_cast<float>(lens.fy)};
    depth_profile_ =
        depth_.add_video_stream({RS2_STREAM_DEPTH, 0, 0, width, height, 30, 2, RS2_FORMAT_Z16, intrinsics});
    colour_profile_ =
        colour_.add_video_stream({RS2_STREAM_COLOR, 0, 1, width, height, 30, 3, colour_format, intrinsics});
    depth_.add_read_only_option(RS2_OPTION_DEPTH_UNITS, 0.001F);
    depth_profile_.register_extrinsics_to(colour_profile_, pose);
  }

  void send(const Frame& frame) {
    if (frame.depth) send(depth_, depth_profile_, frame.depth->counts.view(), frame.index);
    send(colour_, colour_profile_, frame.colour.view(), frame.index);
  }

  void record(const fs::path& path, const std::vector<Frame>& frames) {
    const rs2::recorder recorder(path.string(), device);
    depth_.open(depth_profile_);
    colour_.open(colour_profile_);
    for (const rs2::sensor& sensor : {depth_, colour_}) sensor.start([](const rs2::frame&) {});
    for (const Frame& frame : frames) {
      send(frame);
      // The recorder writes on a thread of its own, and a sensor drops frames once it has lent too many.
      while (frames_lent > 4) std::this_thread::yield();
    }
    for (const rs2::sensor& sensor : {depth_, colour_}) {
      sensor.stop();
      sensor.close();
    }
  }

  rs2::software_device device;

 private:
  static void send(rs2::software_sensor& sensor, const rs2::stream_profile& profile, ImageView image, int64_t index) {
    const int bytes = bytes_per_pixel(image.format);
    const int stride = bytes * image.size.width;
    auto* pixels = new uint8_t[stride * image.size.height];
    for (int y = 0; y < image.size.height; ++y) std::copy_n(image.row<uint8_t>(y), stride, pixels + y * stride);
    ++frames_lent;
    const auto release = [](void* sent) {
      delete[] static_cast<uint8_t*>(sent);
      --frames_lent;
    };
    sensor.on_video_frame({pixels, release, stride, bytes, 5000 + index * 1000.0 / 30,
                           RS2_TIMESTAMP_DOMAIN_HARDWARE_CLOCK, static_cast<int>(index), profile.get(), 0.001F});
  }

  rs2::software_sensor depth_ = device.add_sensor("Stereo Module");
  rs2::software_sensor colour_ = device.add_sensor("RGB Camera");
  rs2::stream_profile depth_profile_;
  rs2::stream_profile colour_profile_;
};

const Lens kLens{{64, 48}, 60, 60, 31.5, 23.5};

Frame numbered_frame(int index) {
  Frame frame{.index = index,
              .colour = noise_image(kLens.size, PixelFormat::rgb8),
              .depth = DepthMap{noise_image(kLens.size, PixelFormat::grey16)}};
  frame.colour.mutable_view().row<uint8_t>(0)[0] = frame.depth->counts.mutable_view().row<uint16_t>(0)[0] = index + 1;
  return frame;
}

std::vector<Frame> read_all(Source& source) {
  std::vector<Frame> frames;
  while (std::optional<Frame> frame = source.read()) frames.push_back(*frame);
  return frames;
}

void expect_same(const Frame& read, const Frame& sent) {
  EXPECT_EQ(difference(read.colour, sent.colour).largest, 0) << "frame " << sent.index;
  ASSERT_TRUE(read.depth) << "frame " << sent.index;
  EXPECT_EQ(difference(read.depth->counts, sent.depth->counts).largest, 0) << "frame " << sent.index;
}

TEST(RealSense, ReadsALiveDeviceAndDropsItsOldestFrames) {
  SoftwareCamera camera(kLens);
  bool is_cancelled = false;
  const auto source = open_realsense_device(camera.device, {.is_cancelled = [&] { return is_cancelled; }});
  camera.send(numbered_frame(0));
  const Frame first = *source->read();
  expect_same(first, numbered_frame(0));
  EXPECT_EQ(first.lens->fx, kLens.fx);
  for (int i = 1; i <= 10; ++i) camera.send(numbered_frame(i));
  const Frame late = *source->read();
  expect_same(late, numbered_frame(8));
  EXPECT_NEAR(late.seconds, 8 / 30.0, 1e-4);
  is_cancelled = true;
  EXPECT_FALSE(source->read());
}

TEST(RealSense, PutsBlueFirstColourInOrder) {
  SoftwareCamera camera(kLens, RS2_FORMAT_BGR8);
  const auto source = open_realsense_device(camera.device, {});
  camera.send(numbered_frame(6));
  EXPECT_EQ(level(source->read()->colour, 0, 0, 2), 7);
}

TEST(RealSense, MovesDepthToTheColourCamerasViewpoint) {
  // A quarter turn takes right to down. The rotation is by columns.
  SoftwareCamera camera(kLens, RS2_FORMAT_RGB8, {{0, 1, 0, -1, 0, 0, 0, 0, 1}, {0.05F, 0, 0.2F}});
  const auto source = open_realsense_device(camera.device, {});
  Frame sent = numbered_frame(0);
  clear(sent.depth->counts.mutable_view());
  sent.depth->counts.mutable_view().row<uint16_t>(23)[43] = 1000;
  camera.send(sent);
  // (11.5, -0.5, 60) / 60 becomes (3.5, 11.5, 72) / 60, which is at the pixel (34.4, 33.1).
  EXPECT_EQ(source->read()->depth->counts.view().row<uint16_t>(33)[34], 1200);
}

TEST(RealSense, PlaysEveryColourFrameOfARecordingThroughAGapInDepth) {
  const TempFolder folder;
  std::vector<Frame> sent(50);
  for (int i = 0; i < 50; ++i) sent[i] = numbered_frame(i);
  for (int i = 10; i < 40; ++i) sent[i].depth.reset();
  SoftwareCamera(kLens).record(folder / "take.bag", sent);
  const std::vector<Frame> frames = read_all(*open_realsense(folder / "take.bag", {}));
  ASSERT_EQ(frames.size(), sent.size());
  for (const int i : {0, 1, 9, 40, 49}) expect_same(frames[i], sent[i]);
  EXPECT_FALSE(frames[25].depth);

  // Leaving early must not wait for the rest.
  const auto part = open_realsense(folder / "take.bag", {});
  part->select({.first = 3});
  expect_same(*part->read(), sent[3]);
}

TEST(RealSense, PlaysARecordingOfARealClip) {
  REQUIRE_SHARED("bench/real_rgbd/two_people_sofa");
  const fs::path clip = shared_path("bench/real_rgbd/two_people_sofa");
  const std::vector<Frame> sent =
      read_all(*open_with_depth(clip / "color.mp4", {clip / "depth.mkv", clip / "camera.json"}, {}));
  const TempFolder folder;
  SoftwareCamera(*sent.front().lens).record(folder / "sofa.bag", sent);
  const std::vector<Frame> frames = read_all(*open_with_depth(folder / "sofa.bag", {}, {}));
  ASSERT_EQ(frames.size(), sent.size());
  for (const int i : {0, 15, 29}) expect_same(frames[i], sent[i]);
}

constexpr const char* kRealBag = "samples/realsense-bag/single_depth_color_640x480.bag";

TEST(RealSense, PlaysARealCamerasRecording) {
  REQUIRE_SHARED(kRealBag);
  const std::vector<Frame> frames = read_all(*open_realsense(shared_path(kRealBag), {}));
  ASSERT_EQ(frames.size(), 1);
  EXPECT_NEAR(frames[0].lens->fx, 613.20, 0.01);
  ASSERT_TRUE(frames[0].depth);
  EXPECT_EQ(frames[0].depth->counts.size(), (Size{407, 306}));
}

TEST(RealSense, AgreesWithOurRegistrationOfRealDepth) {
  REQUIRE_SHARED(kRealBag);
  rs2::config config;
  config.enable_device_from_file(shared_path(kRealBag).string());
  keep_realsense_running();
  rs2::pipeline pipeline;
  pipeline.start(config);
  rs2::frameset both;
  while (!both || both.size() < 2) both = pipeline.wait_for_frames(60000);
  const rs2::depth_frame aligned = rs2::align(RS2_STREAM_COLOR).process(both).get_depth_frame();

  const rs2::depth_frame raw = both.get_depth_frame();
  constexpr Size kSize{640, 480};
  Image counts(kSize, PixelFormat::grey16);
  copy_pixels({static_cast<const uint8_t*>(raw.get_data()), kSize, raw.get_stride_in_bytes(), counts.format()},
              counts.mutable_view());
  const rs2_extrinsics pose = raw.get_profile().get_extrinsics_to(both.get_color_frame().get_profile());
  DepthCamera camera{.lens = {kSize, 390.43, 390.43, 331.39, 242.19}, .translation = {0.01431, 0.0006, 0.00061}};
  for (int i = 0; i < 9; ++i) camera.rotation[i] = pose.rotation[i % 3 * 3 + i / 3];
  const Image ours = register_depth({counts}, camera, {kSize, 613.20, 613.42, 319.94, 239.18}).counts;

  const auto [width, height] = ours.size();
  size_t agreed = 0;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const float theirs = 1000 * aligned.get_distance((2 * x + 1) * 320 / width, (2 * y + 1) * 240 / height);
      agreed += std::abs(ours.view().row<uint16_t>(y)[x] - theirs) <= 0.03 * theirs ? 1 : 0;
    }
  }
  // The rest lie on edges, which the library fattens by a pixel.
  EXPECT_GT(agreed, 0.97 * ours.size().area());
}

TEST(RealSense, NamesWhatIsWrong) {
  const TempFolder folder;
  EXPECT_ERROR(open_realsense(folder.write("bad.bag", "not a recording"), {}), "librealsense cannot open");
  EXPECT_ERROR(open_realsense(folder / "absent.bag", {}), "no such file");
  EXPECT_ERROR(open_realsense_device(rs2::software_device(), {}), "no RGB, BGR or YUYV colour stream");
}

}  // namespace
}  // namespace stagekey::test
