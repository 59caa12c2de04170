#include "io/depth/depth_input.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "frame/convert.h"
#include "io/depth/camera_files.h"
#include "io/output.h"
#include "io/still.h"
#include "support/errors.h"
#include "support/images.h"
#include "support/log_capture.h"
#include "support/temp_folder.h"

namespace stagekey::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr Size kColour{64, 48};
constexpr std::string_view kLens =
    R"({"width": 128, "height": 96, "intrinsic_matrix": [100, 0, 0, 0, 102, 0, 63.5, 47.5, 1]})";

Image level_depth(uint16_t count, Size size = {32, 24}) {
  Image depth(size, PixelFormat::grey16);
  for (int y = 0; y < size.height; ++y) std::fill_n(depth.mutable_view().row<uint16_t>(y), size.width, count);
  return depth;
}

// The depth in the middle of each frame, in millimetres, or -1 where it has none.
std::vector<long> millimetres(const std::vector<Frame>& frames) {
  std::vector<long> values;
  values.reserve(frames.size());
  for (const Frame& frame : frames) {
    values.push_back(frame.depth ? std::lround(1000 * frame.depth->metres_per_count *
                                               frame.depth->counts.view().row<uint16_t>(12)[16])
                                 : -1);
  }
  return values;
}

class DepthInput : public testing::Test {
 protected:
  fs::path write(const fs::path& name, std::string_view bytes) const {
    create_directories((folder / name).parent_path());
    return folder.write(name, bytes);
  }

  // Numbered pictures in the folders rgb and depth, whose counts go 1000, 1001 and so on.
  void shoot(int colours, int depths) const {
    for (int i = 0; i < colours; ++i)
      write(text("rgb/{:06}.png", i), encode_png(smooth_image(kColour, PixelFormat::rgb8)));
    for (int i = 0; i < depths; ++i) write(text("depth/{:06}.png", i), encode_png(level_depth(1000 + i)));
  }

  static std::vector<Frame> read(const fs::path& input, const DepthOptions& options, const FrameRange& range = {}) {
    const std::unique_ptr<Source> source = open_with_depth(input, options, {});
    source->select(range);
    std::vector<Frame> frames;
    while (std::optional<Frame> frame = source->read()) frames.push_back(*frame);
    return frames;
  }

  std::vector<Frame> read_pair(DepthOptions options = {}, const FrameRange& range = {}) const {
    options.pictures = folder / "depth";
    return read(folder / "rgb", options, range);
  }

  TempFolder folder;
  LogCapture log;
};

TEST_F(DepthInput, PairsPicturesByNumberAndScalesTheLens) {
  shoot(3, 3);
  const std::vector<Frame> frames =
      read_pair({.intrinsics = write("lens.json", kLens), .metres_per_count = 0.002F}, {.first = 1});
  EXPECT_THAT(millimetres(frames), ElementsAre(2002, 2004));
  const Lens& lens = *frames.front().lens;
  EXPECT_THAT((std::array{lens.fx, lens.fy, lens.cx, lens.cy}), ElementsAre(50, 51, 31.5, 23.5));
  EXPECT_THAT(log.messages, ElementsAre());
}

TEST_F(DepthInput, SaysOnceWhatItAssumes) {
  shoot(2, 2);
  write("depth/000000.png", encode_png(level_depth(1000, {48, 24})));
  read_pair();
  EXPECT_THAT(log.messages, ElementsAre(HasSubstr("usual lens"), HasSubstr("--depth-camera")));
}

TEST_F(DepthInput, RefusesDepthOfTheWrongLength) {
  shoot(3, 2);
  EXPECT_ERROR(read_pair(), "depth is shorter than the colour");
  shoot(3, 4);
  EXPECT_ERROR(read_pair(), "depth is longer than the colour");
}

TEST_F(DepthInput, RefusesDepthThatIsNotSixteenBitGrey) {
  shoot(1, 0);
  write("depth/0.png", encode_png(convert(level_depth(1000), PixelFormat::grey8)));
  EXPECT_ERROR(read_pair(), "is 8-bit grey, but depth must be 16-bit");
  write("depth/0.png", encode_png(smooth_image(kColour, PixelFormat::rgb16)));
  EXPECT_ERROR(read_pair(), "is 16-bit colour");
}

TEST_F(DepthInput, NamesWhatIsWrongWithACameraFile) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {R"({"width": 64,)", "not valid JSON"},
      {"[1, 2]", "has no \"width\""},
      {R"({"width": "wide", "height": 48})", "\"width\" must be a number"},
      {R"({"width": 64, "height": 48})", "has no \"intrinsic_matrix\""},
      {R"({"width": 64, "height": 48, "intrinsic_matrix": [50, 50, 32, 24]})", "list of 9 numbers"},
      {R"({"width": 64, "height": 48, "intrinsic_matrix": [0, 0, 0, 0, 50, 0, 32, 24, 1]})", "focal lengths of 0"},
      {R"({"width": 64, "height": 48, "intrinsic_matrix": [50, 0, 0, 0, 50, 0, 320, 24, 1]})", "principal point"},
      {R"({"width": 48, "height": 64, "intrinsic_matrix": [50, 0, 0, 0, 50, 0, 24, 32, 1]})", "is for 48x64"},
      {std::string(100000, ' '), "over the limit"},
  };
  shoot(1, 1);
  for (const auto& fault : faults)
    EXPECT_ERROR(read_pair({.intrinsics = write("lens.json", fault.first)}), fault.second);
  EXPECT_ERROR(read_intrinsics(folder / "absent.json"), "cannot read");
}

TEST_F(DepthInput, ReadsACameraFileAsPeopleSaveIt) {
  const Lens lens = read_intrinsics(write("lens.json",
                                          "\xEF\xBB\xBF{\"width\": 64.0,\r\n\t\"height\": 48,\r\n"
                                          "\"intrinsic_matrix\": [50, 0, 31, 0, 51, 23, 0, 0, 1]}\r\n"));
  EXPECT_THAT((std::array{lens.fx, lens.fy, lens.cx, lens.cy}), ElementsAre(50, 51, 31, 23));
}

TEST_F(DepthInput, RegistersUnalignedDepth) {
  // The depth camera is 0.1 m to the right, so a post at 1 m moves 5 pixels right and the wall at 5 m moves 1.
  shoot(1, 0);
  Image depth = level_depth(5000, kColour);
  for (int y = 0; y < kColour.height; ++y) std::fill_n(depth.mutable_view().row<uint16_t>(y) + 20, 6, 1000);
  write("depth/0.png", encode_png(depth));
  const fs::path camera =
      write("depth.json", text(R"({{"intrinsic": {}, "extrinsic": [1,0,0,0, 0,1,0,0, 0,0,1,0, -0.1,0,0,1]}})", kLens));
  const Frame frame = read_pair({.intrinsics = write("lens.json", kLens), .camera = camera}).front();
  EXPECT_THAT(std::span(frame.depth->counts.view().row<uint16_t>(9) + 20, 12),
              ElementsAre(5000, 0, 0, 0, 0, 1000, 1000, 1000, 1000, 1000, 1000, 5000));
  EXPECT_ERROR(read_pair({.camera = camera}), "needs --depth, and --intrinsics");
}

TEST_F(DepthInput, PairsATumFolderByTime) {
  shoot(3, 3);
  write("depth/000001.png", encode_png(level_depth(10000)));
  write("rgb.txt",
        "\xEF\xBB\xBF# colour\r\n1305031102.10 rgb/000000.png\r\n\r\n1305031102.20\trgb/000001.png \r\n1305031102.40 "
        "rgb/000002.png");
  write("depth.txt",
        "1305031102.19 depth/000001.png\n1305031102.11 depth/000000.png\n1305031102.23 depth/000002.png\n");
  const std::vector<Frame> frames = read(folder.path(), {});
  EXPECT_THAT(millimetres(frames), ElementsAre(200, 2000, -1));
  EXPECT_NEAR(frames[2].seconds, 0.3, 1e-4);
  EXPECT_THAT(millimetres(read(folder.path(), {}, {.first = 1})), ElementsAre(2000, -1));
  EXPECT_THAT(depth_files(folder.path(), {}), testing::Contains(folder / "depth"));
  EXPECT_ERROR(read(folder.path(), {.pictures = folder / "depth"}), "has depth of its own");
  write("depth.txt", "1305031102.19 depth/000001.png\nsoon depth/000002.png\n");
  EXPECT_ERROR(read(folder.path(), {}), "line 2 of");
}

TEST_F(DepthInput, ReadsAStrayScannerFolder) {
  shoot(0, 2);
  const auto video = open_output({.path = folder / "rgb.mp4", .content = Content::picture, .uses_hardware = false}, {});
  for (int i = 0; i < 3; ++i)
    video->write({.index = i, .seconds = i / 30.0, .colour = smooth_image(kColour, PixelFormat::rgb8)});
  video->close();
  video->publish();
  write("confidence/000000.png", encode_png(convert(level_depth(257), PixelFormat::grey8)));
  write("confidence/000001.png", encode_png(convert(level_depth(0), PixelFormat::grey8)));
  write("camera_matrix.csv", "50.5, 0.0, 31.0\r\n0.0, 50.5, 23.0\r\n0.0, 0.0, 1.0");
  const std::vector<Frame> frames = read(folder.path(), {});
  EXPECT_THAT(millimetres(frames), ElementsAre(1000, 0, -1));
  EXPECT_EQ(frames[0].lens->fx, 50.5);
  EXPECT_EQ(frames[0].lens->cx, 31);
}

}  // namespace
}  // namespace stagekey::test
