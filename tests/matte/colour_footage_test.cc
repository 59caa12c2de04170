// The default colour method with the trained network, on clips whose true alpha is known.
#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

#include "frame/opencv_view.h"
#include "io/pictures.h"
#include "matte/matter.h"
#include "network/weights_file.h"
#include "support/shared_data.h"

namespace stagekey::test {
namespace {

constexpr const char* kWeights = "weights/rvm_mobilenetv3_test.pth";

class ColourFootage : public testing::Test {
 protected:
  void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "too slow under the sanitizers; the tests with a stand-in network reach the same code";
#endif
    REQUIRE_SHARED(kWeights);
    REQUIRE_SHARED("bench/rgbd");
    engine = make_engine(load_model(shared_path(kWeights)), {});
  }

  static std::vector<Image> read(const std::string& file, PixelFormat format, size_t frames) {
    const auto source = open_pictures(shared_path("bench/rgbd/" + file), format);
    std::vector<Image> images;
    while (images.size() < frames) images.push_back(source->read().value().colour);
    return images;
  }

  std::vector<cv::Mat> alphas(const std::vector<Image>& clip, Method method = Method::automatic) const {
    Matter matter(engine, {.method = method});
    std::vector<cv::Mat> planes(clip.size());
    for (size_t i = 0; i < clip.size(); ++i)
      cv::extractChannel(as_mat(matter.process({.colour = clip[i]}).rgba), planes[i], 3);
    return planes;
  }

  std::shared_ptr<const Engine> engine;
};

TEST_F(ColourFootage, BeatsThePublishedMethodOnSmallAndDarkSubjects) {
  for (const std::string name : {"on_the_floor", "low_light"}) {
    const std::vector<Image> clip = read(name + "/color.mp4", PixelFormat::rgb8, 8);
    const cv::Mat truth = as_mat(read(name + "/alpha.mkv", PixelFormat::grey8, 8).back()).clone();
    EXPECT_LT(cv::norm(alphas(clip).back(), truth, cv::NORM_L1),
              0.8 * cv::norm(alphas(clip, Method::rvm).back(), truth, cv::NORM_L1))
        << name;
  }
}

TEST_F(ColourFootage, AShotAfterACutIsAsItWouldBeAlone) {
  const std::vector<Image> second = read("complex_background/color.mp4", PixelFormat::rgb8, 3);
  std::vector<Image> both = read("moving_background/color.mp4", PixelFormat::rgb8, 4);
  both.insert(both.end(), second.begin(), second.end());
  EXPECT_EQ(cv::norm(alphas(both).back(), alphas(second).back()), 0);
}

TEST_F(ColourFootage, AnEmptyStageGivesAnEmptyMatte) {
  for (const cv::Mat& alpha : alphas(read("empty_stage/color.mp4", PixelFormat::rgb8, 8)))
    EXPECT_EQ(cv::countNonZero(alpha), 0);
}

TEST_F(ColourFootage, ASmallNewcomerIsMattedWithinFiveFrames) {
  const cv::Rect source(450, 100, 330, 560);
  const cv::Rect place(1050, 100, 198, 336);
  cv::Mat dancer;
  cv::Mat outline;
  cv::resize(as_mat(read("on_the_floor/color.mp4", PixelFormat::rgb8, 1)[0])(source), dancer, place.size(), 0, 0,
             cv::INTER_AREA);
  cv::resize(as_mat(read("on_the_floor/alpha.mkv", PixelFormat::grey8, 1)[0])(source), outline, place.size());
  const std::vector<Image> clip = read("complex_background/color.mp4", PixelFormat::rgb8, 6);
  for (size_t i = 1; i < clip.size(); ++i) dancer.copyTo(as_mat(clip[i])(place), outline > 128);
  EXPECT_GT(cv::mean(alphas(clip).back()(place), outline > 128)[0], 200);
}

}  // namespace
}  // namespace stagekey::test
