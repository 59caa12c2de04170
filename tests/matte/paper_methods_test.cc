#include <gmock/gmock.h>

#include <opencv2/imgproc.hpp>

#include "frame/opencv_view.h"
#include "io/pictures.h"
#include "matte/depth/boundary_fusion.h"
#include "matte/depth/minimum_method.h"
#include "matte/depth/realsense_filters.h"
#include "matte/depth/shared_matting.h"
#include "matte/matter.h"
#include "matte/room.h"
#include "support/errors.h"
#include "support/log_capture.h"
#include "support/shared_data.h"

namespace stagekey::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(MinimumMethod, MatchesScikitImagesExample) {
  const std::optional<Valley> valley = find_valley({0, 2, 9, 4, 6, 1, 0, 0, 1, 5, 3, 12, 7, 2, 0, 0});
  ASSERT_TRUE(valley);
  EXPECT_THAT((std::array{valley->first_peak, valley->floor, valley->second_peak}), ElementsAre(3, 6, 11));
}

TEST(MinimumMethod, PartsAPersonFromTheWallWhateverTheHoles) {
  const DepthMap depth = *Room{person(0, 2), 3}.frame().depth;
  as_mat(depth.counts).colRange(0, 150) = 0;
  EXPECT_THAT(minimum_threshold(depth), testing::Optional(testing::FloatNear(2.45F, 0.42F)));
}

TEST(MinimumMethod, FindsNothingOnABareWall) {
  for (int index = 0; index < 5; ++index) EXPECT_FALSE(minimum_threshold(*Room{{}, 3}.frame(index).depth));
}

TEST(RealSenseFilters, HalveSmoothRememberAndFillFromBehind) {
  const auto wall = [](int millimetres) {
    DepthMap depth{Image({46, 30}, PixelFormat::grey16)};
    as_mat(depth.counts) = millimetres;
    as_mat(depth.counts).colRange(30, 46) = 500;
    as_mat(depth.counts).colRange(24, 30) = 0;
    return depth;
  };
  RealSenseFilters filters;
  const Lens lens{{46, 30}, 424, 424, 23, 15};
  const DepthMap first = filters.apply(wall(3000), lens);
  ASSERT_EQ(first.counts.size(), (Size{23, 15}));
  EXPECT_THAT(std::span(first.counts.view().row<uint16_t>(7) + 13, 3), ElementsAre(3000, 3000, 500));
  // 0.4 of the way in disparity. A step of 100 is within the filter's reach only in disparity, not in millimetres.
  EXPECT_EQ(filters.apply(wall(3100), lens).counts.view().row<uint16_t>(7)[5], 3039);
}

double mean_error(std::span<const Estimate> estimates, const cv::Mat1b& truth) {
  double sum = 0;
  for (const Estimate& estimate : estimates) sum += std::abs(estimate.alpha - truth(estimate.y, estimate.x) / 255.0);
  return sum / static_cast<double>(estimates.size());
}

TEST(SharedMatting, SolvesASoftDiscOverColourRamps) {
  constexpr Size kSize{67, 48};
  Image colour(kSize, PixelFormat::rgb8);
  cv::Mat1b truth(kSize.height, kSize.width);
  cv::Mat1b labels(truth.size());
  cv::RNG random(1);
  for (int y = 0; y < truth.rows; ++y) {
    for (int x = 0; x < truth.cols; ++x) {
      const double inside = 22 - std::hypot(x - 50, y - 24);  // It runs off three sides.
      const double alpha = std::clamp(0.5 + inside / 6, 0.0, 1.0);
      const cv::Vec3d mix = alpha * cv::Vec3d(220, 60 + y, 40) + (1 - alpha) * cv::Vec3d(30, 90, 120 + x);
      as_mat(colour).at<cv::Vec3b>(y, x) =
          mix + cv::Vec3d(random.gaussian(2.5), random.gaussian(2.5), random.gaussian(2.5));
      truth(y, x) = cv::saturate_cast<uint8_t>(255 * alpha);
      labels(y, x) = inside > 0 ? trimap::kForeground : trimap::kBackground;
      if (std::abs(inside) < 6) labels(y, x) = trimap::kUnknown;
    }
  }
  Workers workers(2);
  SharedMatting matting(workers, {});
  const auto estimates = matting.solve(colour.view(), as_view(labels));
  EXPECT_EQ(estimates.size(), cv::countNonZero(labels == trimap::kUnknown));
  EXPECT_LT(mean_error(estimates, truth), 0.015);

  // With no samples at all there is nothing to find, but the answer is still a number.
  labels = trimap::kUnknown;
  for (const Estimate& estimate : matting.solve(colour.view(), as_view(labels)))
    ASSERT_TRUE(estimate.alpha >= 0 && estimate.alpha <= 1);
}

TEST(SharedMatting, MatchesThePublicPortOnTheTrimapBenchmark) {
  REQUIRE_SHARED("bench/trimaps");
  Workers workers(2);
  SharedMatting matting(workers, {});
  double sum = 0;
  for (const std::string name : {"01", "04", "05", "08", "14", "19"}) {
    const auto read = [&](const char* part, PixelFormat format) {
      return read_picture(shared_path("bench/trimaps") / (name + part), format);
    };
    const Image truth = read("_alpha.png", PixelFormat::grey8);
    sum += mean_error(
        matting.solve(read("_color.png", PixelFormat::rgb8).view(), read("_trimap.png", PixelFormat::grey8).view()),
        as_mat(truth));
  }
  EXPECT_LE(sum / 6, 0.045);
}

TEST(BoundaryFusion, FollowsThePapersFourSteps) {
  for (const PixelFormat format : {PixelFormat::rgba8, PixelFormat::rgba16}) {
    const double white = format == PixelFormat::rgba8 ? 255 : 65535;
    const auto matte = [&](const std::vector<cv::Rect>& parts, double grey) {
      Image image({400, 324}, format);  // The kernel's radius is 3.
      as_mat(image) = cv::Scalar::all(0);
      for (const cv::Rect part : parts) as_mat(image)(part) = cv::Scalar(grey, grey, grey, white);
      return image;
    };
    const cv::Rect body(100, 50, 60, 200);
    const cv::Rect prop(160, 100, 50, 50);
    Image learned = matte({body, {300, 50, 40, 100}}, 10);
    Workers workers(2);
    BoundaryFusion(workers).fuse(learned.mutable_view(), matte({{98, 48, 64, 204}, prop}, 20).view());
    const cv::Mat1f alpha = alpha_plane(learned);
    EXPECT_EQ(alpha(96, 99), 0) << "where both have a boundary, the network's holds";
    EXPECT_EQ(alpha(96, 100), 1);
    EXPECT_EQ(cv::mean(alpha(cv::Rect(164, 100, 46, 50)))[0], 1) << "the union has the prop";
    EXPECT_EQ(cv::mean(as_mat(learned)(cv::Rect(164, 100, 46, 50)))[0], 20);
    EXPECT_EQ(cv::mean(as_mat(learned)(body))[0], 10);
    EXPECT_EQ(alpha(100, 320), 0) << "only the largest component is kept";
  }
}

TEST(DepthMethod, CutsOutTheNearLayerWithNoNetwork) {
  for (const PixelFormat format : {PixelFormat::rgb8, PixelFormat::rgb16}) {
    const Room room{.things = person(0, 2), .wall_metres = 3, .format = format};
    const Matte matte = Matter(nullptr, {.method = Method::depth}).process(room.frame());
    const cv::Mat1f truth = alpha_plane(room.network_matte());
    EXPECT_LT(cv::norm(alpha_plane(matte.rgba), truth, cv::NORM_L1), 0.02 * cv::sum(truth)[0]);
    EXPECT_NEAR(matte.depth->counts.view().row<uint16_t>(120)[160], 2000, 50);
  }
}

TEST(DepthMethod, KeepsToTheRange) {
  Room room{person(0, 2), 3};
  const Thing lamp{{-0.6, -0.2, 0.2, 0.2}, 1.7};
  room.things.push_back(lamp);
  const cv::Mat1f alpha =
      alpha_plane(Matter(nullptr, {.method = Method::depth, .range = {.farthest = 1.85F}}).process(room.frame()).rgba);
  EXPECT_GT(cv::mean(alpha(room.pixels(lamp)))[0], 0.95);
  EXPECT_EQ(cv::countNonZero(alpha(room.pixels(room.things[0]))), 0);
  EXPECT_ERROR(Matter(nullptr, {.method = Method::depth, .range = {2, 1}}), "near limit (2 m)");
}

TEST(DepthMethod, SaysWhyItsMatteIsEmpty) {
  const LogCapture log;
  Matter matter(nullptr, {.method = Method::depth});
  Frame frame = Room{{}, 3}.frame();
  EXPECT_EQ(cv::countNonZero(alpha_plane(matter.process(frame).rgba)), 0);
  as_mat(frame.depth->counts) = 0;
  EXPECT_EQ(cv::countNonZero(alpha_plane(matter.process(frame).rgba)), 0);
  EXPECT_THAT(log.messages, ElementsAre(HasSubstr("nothing that stands clear"), HasSubstr("all zero")));
}

}  // namespace
}  // namespace stagekey::test
