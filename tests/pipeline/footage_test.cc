// Real footage through the trained network.
#include <cstdlib>
#include <iostream>

#include "io/pictures.h"
#include "support/shared_data.h"
#include "workshop.h"

namespace stagekey::test {
namespace {

constexpr const char* kWeights = "weights/rvm_mobilenetv3_test.pth";

// Under the sanitizers the network is many times slower, and a few frames reach all the code.
#ifdef __SANITIZE_ADDRESS__
constexpr int kMostFrames = 3;
#else
constexpr int kMostFrames = 1000;
#endif

class Footage : public Workshop {
 protected:
  void SetUp() override {
    REQUIRE_SHARED(kWeights);
    REQUIRE_SHARED("footage");
  }

  static EngineLoader load(Precision precision) {
    return {{shared_path(kWeights).string(), {.precision = precision}}, {}};
  }

  static void write_key(EngineLoader& engine, const std::filesystem::path& input, const std::string& key,
                        const MatteOptions& options = {}) {
    const MatteRequest request{.inputs = {input},
                               .keys = {key},
                               .job = {.frames = {0, kMostFrames - 1}, .matte = options},
                               .file = {.overwrite = true}};
    ASSERT_EQ(run_matte_job(plan_matte_jobs(request).at(0), engine).failure, "");
  }

  // 1000 times the mean absolute difference of two keys of one length.
  static double mad(const std::filesystem::path& first, const std::filesystem::path& second) {
    const auto a = open_pictures(first, PixelFormat::grey8);
    const auto b = open_pictures(second, PixelFormat::grey8);
    double sum = 0;
    double pixels = 0;
    for (int i = 0; i < kMostFrames; ++i) {
      const std::optional<Frame> one = a->read();
      const std::optional<Frame> other = b->read();
      if (!one && !other) break;
      if (!one || !other || one->colour.size() != other->colour.size()) fail("the keys differ in length or size");
      const Size size = one->colour.size();
      for (int y = 0; y < size.height; ++y) {
        const auto* p = one->colour.view().row<uint8_t>(y);
        const auto* q = other->colour.view().row<uint8_t>(y);
        for (int x = 0; x < size.width; ++x) sum += std::abs(p[x] - q[x]);
      }
      pixels += static_cast<double>(size.area());
    }
    std::cout << second.filename().string() << ": MAD " << sum / pixels / 0.255 << '\n';
    return sum / pixels / 0.255;
  }
};

TEST_F(Footage, ThePublishedMethodMatchesTheGoldenClips) {
  REQUIRE_SHARED("golden/clips");
  EngineLoader engine = load(Precision::fast);
  write_key(engine, shared_path("footage/street_1080p.mp4"), "street.mkv",
            {.method = Method::rvm, .colour = {.ratio = 0.25}});
  EXPECT_LT(mad("street.mkv", shared_path("golden/clips/street_1080p_ratio025.mkv")), 1.0);
  write_key(engine, shared_path("footage/desk_540p.mp4"), "desk.mkv",
            {.method = Method::rvm, .colour = {.ratio = 0.5}});
  EXPECT_LT(mad("desk.mkv", shared_path("golden/clips/desk_540p_ratio05.mkv")), 1.0);
}

TEST_F(Footage, ARangeStartsWithTheMemoryOfTheFramesBeforeIt) {
  EngineLoader engine = load(Precision::fast);
  ffmpeg(text("-i {} -frames 3 -vf scale=192:108 -c:v ffv1 in.mkv", quote(shared_path("footage/desk_540p.mp4"))));
  const auto key_frames = [&](const std::string& keys, const FrameRange& frames) {
    return run_matte_job(plan_matte_jobs({.inputs = {"in.mkv"}, .keys = {keys}, .job = {.frames = frames}}).at(0),
                         engine)
        .frames;
  };
  EXPECT_EQ(key_frames("all/%d.png", {}), 3);
  EXPECT_EQ(key_frames("last/%d.png", {2, 2}), 1);
  EXPECT_EQ(mad("all/2.png", "last/2.png"), 0);
}

TEST_F(Footage, FastStaysCloseToExactOnEveryClip) {
  EngineLoader fast = load(Precision::fast);
  EngineLoader exact = load(Precision::exact);
  if (fast.get()->description() == exact.get()->description())
    GTEST_SKIP() << "on this machine both are " << fast.get()->description();
  for (const auto& clip : std::filesystem::directory_iterator(shared_path("footage"))) {
    write_key(fast, clip.path(), "fast.mkv");
    write_key(exact, clip.path(), "exact.mkv");
    EXPECT_LT(mad("fast.mkv", "exact.mkv"), 0.5) << clip.path();
  }
}

TEST_F(Footage, TheMatteDoesNotDependOnHowTheClipWasStored) {
  EngineLoader engine = load(Precision::exact);
  ffmpeg(text("-i {} -an -frames 3 -vf format=gbrp,setparams=color_trc=bt709:color_primaries=bt709 -c:v ffv1 clean.mkv",
              quote(shared_path("footage/desk_540p.mp4"))));
  // One view of the frame for all of them: the default method chooses its own, and would be tested too.
  const MatteOptions published{.method = Method::rvm};
  write_key(engine, "clean.mkv", "clean_key.mkv", published);
  for (const auto& [name, filters] : std::vector<std::pair<std::string, std::string>>{
           {"full_601", "scale=out_color_matrix=bt601:out_range=pc,format=yuv422p"},
           {"deep_2020", "scale=out_color_matrix=bt2020,format=yuv420p10le"},
           {"pq", "scale=out_transfer=smpte2084:out_primaries=bt2020:out_color_matrix=bt2020,format=yuv444p10le"},
           {"hlg",
            "scale=out_transfer=arib-std-b67:out_primaries=bt2020:out_color_matrix=bt2020,format=yuv444p10le"}}) {
    ffmpeg(text("-i clean.mkv -vf {} -c:v ffv1 in.mkv", filters));
    write_key(engine, "in.mkv", name + ".mkv", published);
    EXPECT_LT(mad("clean_key.mkv", name + ".mkv"), 1.0);
  }
}

}  // namespace
}  // namespace stagekey::test
