#include "matte/depth/depth_fusion.h"

#include <gmock/gmock.h>

#include "frame/opencv_view.h"
#include "matte/room.h"
#include "support/log_capture.h"

namespace stagekey::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Thing kBox{{0.15, 0, 0.35, 0.25}, 1.85};
const Thing kPoster{{-1.9, -0.7, 0.9, 1.1}, 3.48, {230, 200, 60}, 1};

class DepthFusionTest : public testing::Test {
 protected:
  // The alpha of the next frame, whose depth is by default the room's own.
  cv::Mat1f next() { return next(room.frame(index).depth); }
  cv::Mat1f next(const std::optional<DepthMap>& depth) {
    Frame frame = room.frame(index++);
    frame.depth = depth;
    matte.rgba = room.network_matte();
    matte.depth = fusion->refine(frame, matte.rgba.mutable_view());
    return alpha_plane(matte.rgba);
  }

  double share(const cv::Mat1f& alpha, const Thing& thing) const { return cv::mean(alpha(room.pixels(thing, -2)))[0]; }
  // In pixels' worth of alpha.
  double change(const cv::Mat1f& alpha) const {
    return cv::norm(alpha, alpha_plane(room.network_matte()), cv::NORM_L1);
  }

  // The error against a network that had given `thing`, the room's last, this alpha.
  double error(const cv::Mat1f& alpha, double right_alpha) const {
    Room right = room;
    right.things.back().network_alpha = right_alpha;
    return cv::norm(alpha, alpha_plane(right.network_matte()), cv::NORM_L1) / room.pixels(room.things.back()).area();
  }

  void expect_unchanged(int frames = 3) {
    for (int i = 0; i < frames; ++i) EXPECT_EQ(change(next()), 0) << "frame " << index - 1;
  }

  void limit(const DepthRange& range) { fusion = std::make_unique<DepthFusion>(range, 2); }
  void add(const std::vector<Thing>& things) { room.things.insert(room.things.end(), things.begin(), things.end()); }

  Room room{person(0, 2)};
  std::unique_ptr<DepthFusion> fusion = std::make_unique<DepthFusion>(DepthRange(), 2);
  Matte matte;
  int index = 0;
  LogCapture log;
};

TEST_F(DepthFusionTest, LeavesAGoodMatteAlone) {
  add(person(1.2, 3));
  expect_unchanged();
  EXPECT_THAT(log.messages, ElementsAre());
}

TEST_F(DepthFusionTest, AddsAPropWithItsOwnEdgeAndColourFromTheFirstFrame) {
  add({kBox});
  for (const PixelFormat format : {PixelFormat::rgb8, PixelFormat::rgb16}) {
    room.format = format;
    limit({});
    EXPECT_LT(error(next(), 1), 0.02);
    const double white = format == PixelFormat::rgb8 ? 1 : 257;
    const cv::Scalar colour = cv::mean(as_mat(matte.rgba)(room.pixels(kBox, -1))) / white;
    EXPECT_LT(cv::norm(colour - kBox.colour - cv::Scalar(0, 0, 0, 255)), 3);
  }
}

TEST_F(DepthFusionTest, AddsPropsOfManyShapes) {
  const std::vector<std::pair<const char*, Thing>> props{
      {"sign at arm's length", {{-0.05, -0.1, 0.4, 0.3}, 1.5}},
      {"tablet against the chest", {{-0.1, 0, 0.2, 0.25}, 1.95}},
      {"bag at the side", {{-0.5, 0.3, 0.27, 0.25}, 2.02}},
      {"pole", {{0.1, 0, 1, 0.05}, 1.9}},
      {"box cut by the bottom of the frame", {{0, 0.3, 0.35, 0.6}, 1.75}},
  };
  for (const auto& [name, prop] : props) {
    room.things = person(0, 2);
    add({prop});
    limit({});
    EXPECT_LT(error(next(), 1), 0.1) << name;
  }
}

TEST_F(DepthFusionTest, RestoresTheBodyThatTheNetworkDroppedWithAProp) {
  const Thing dropped{{-0.1, -0.05, 0.3, 0.35}, 1.99, room.things[0].colour};
  add({dropped, kBox});
  EXPECT_GT(share(next(), dropped), 0.99);
}

TEST_F(DepthFusionTest, FindsPropsInPortraitAndLargeFrames) {
  add({kBox});
  for (const Size size : {Size{360, 640}, Size{1283, 719}}) {
    room.size = size;
    EXPECT_LT(error(next(), 1), 0.03) << size.width;
  }
}

TEST_F(DepthFusionTest, TakesFramesOfAnySize) {
  for (const Size size : {Size{1, 1}, Size{7, 3}, Size{2, 700}, Size{700, 1}}) {
    room.size = size;
    EXPECT_EQ(next().size(), cv::Size(size.width, size.height));
  }
}

TEST_F(DepthFusionTest, RemovesAPoster) {
  add({kPoster});
  EXPECT_EQ(error(next(), 0), 0);
}

TEST_F(DepthFusionTest, RemovesAPosterThatAPersonOverlaps) {
  add({{{-1.1, -0.7, 0.9, 1.1}, 3.48, kPoster.colour, 1}});
  for (int i = 0; i < 3; ++i) EXPECT_LT(error(next(), 0), 0.01);
}

TEST_F(DepthFusionTest, EmptiesAStageWithNobodyOnIt) {
  room.things = {kPoster, {{0.5, 0, 0.3, 0.3}, 3.5, {0, 0, 0}, 0.05}};
  EXPECT_EQ(cv::countNonZero(next()), 0);
}

TEST_F(DepthFusionTest, KeepsAPersonWhoLeansOnTheWall) {
  room.things = person(0, 3.3);
  expect_unchanged();
}

TEST_F(DepthFusionTest, KeepsAPersonWhoHasNoDepth) {
  limit({.nearest = 1, .farthest = 3});
  const DepthMap depth = *room.frame().depth;
  for (const Thing& part : room.things) as_mat(depth.counts)(room.pixels(part, 2)) = 0;
  EXPECT_EQ(change(next(depth)), 0);
}

TEST_F(DepthFusionTest, KeepsHairThatTheSensorMissesAndGivesItTheHeadsDepth) {
  const Thing hair{{-0.15, -0.55, 0.3, 0.3}, 2.01, {60, 40, 20}, 0.6, true, false};
  add({hair});
  EXPECT_EQ(change(next()), 0);
  cv::Mat1w depth = as_mat(matte.depth->counts);
  const cv::Mat1f alpha = alpha_plane(matte.rgba);
  double worst = 0;
  for (int y = 0; y < alpha.rows; ++y) {
    for (int x = 0; x < alpha.cols; ++x) {
      if (alpha(y, x) > 0) worst = std::max(worst, std::abs(depth(y / 2, x / 2) * matte.depth->metres_per_count - 2.0));
    }
  }
  EXPECT_LT(worst, 0.06);
  EXPECT_EQ(depth(0, 0), 0);
}

TEST_F(DepthFusionTest, KeepsOnlyThePeopleInRange) {
  const std::vector<Thing> crew = person(1.3, 3);
  add(crew);
  limit({.farthest = 2.5F});
  cv::Mat1f alpha = next();
  EXPECT_EQ(share(alpha, room.things[0]), 1);
  EXPECT_EQ(share(alpha, crew[0]), 0);
  limit({.nearest = 2.5F});
  alpha = next();
  EXPECT_EQ(share(alpha, room.things[0]), 0);
  EXPECT_EQ(share(alpha, crew[0]), 1);
}

TEST_F(DepthFusionTest, LeavesOutFurnitureThatIsTouched) {
  const std::vector<std::pair<const char*, std::vector<Thing>>> furniture{
      {"desk", {{{-0.8, 0.45, 1.6, 0.9}, 1.9}}},
      {"box on a desk", {{{-0.8, 0.45, 1.6, 0.9}, 1.85}, {{0.2, 0.2, 0.3, 0.26}, 1.9}}},
      {"door", {{{0.24, -0.9, 0.8, 2.2}, 2}}},
      {"whiteboard", {{{0.24, -0.5, 1.1, 0.9}, 2}}},
      {"sofa", {{{-1, 0.3, 2, 1}, 2.15}}},
      {"chair back", {{{-0.4, -0.3, 0.8, 0.6}, 2.18}}},
      {"post", {{{0.24, 0.1, 0.1, 1.2}, 2}}},
      {"lamp in the foreground", {{{0.1, -0.2, 0.2, 0.2}, 1.1}}},
      {"lamp out of reach", {{{0.45, -0.2, 0.2, 0.2}, 2}}},
  };
  for (const auto& [name, things] : furniture) {
    SCOPED_TRACE(name);
    room.things = person(0, 2);
    add(things);
    limit({});
    expect_unchanged(2);
  }
}

TEST_F(DepthFusionTest, LeavesOutTheFloor) {
  room = {person(0, 3.6), 6};
  expect_unchanged();
}

TEST_F(DepthFusionTest, LeavesOutAHangingLampThatWasThereBeforeItWasTouched) {
  for (int step = 0; step < 20; ++step) {
    room.things = person(std::min(0.0, 0.03 * (step - 14)), 2);
    add({kBox});
    expect_unchanged(1);
  }
}

TEST_F(DepthFusionTest, FadesAPropInAndHoldsItThroughABadFrame) {
  next();
  add({kBox});
  std::vector<double> shares(6);
  for (double& value : shares) value = share(next(), kBox);
  EXPECT_LT(shares[0], 0.01);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_GT(shares[5], 0.99);

  // For one frame, depth joins the box to a post.
  Room bridged = room;
  bridged.things.push_back({{0.4, 0.2, 0.2, 1.1}, kBox.metres});
  EXPECT_GT(share(next(bridged.frame().depth), kBox), 0.9);
  EXPECT_GT(share(next(), kBox), 0.99);
}

TEST_F(DepthFusionTest, HoldsAPersonThroughAFrameWhoseDepthLosesThem) {
  next();
  EXPECT_EQ(change(next(Room().frame().depth)), 0);
}

TEST_F(DepthFusionTest, FadesToColourAloneWhileDepthIsMissing) {
  add({kPoster});
  next();
  EXPECT_EQ(share(next(std::nullopt), kPoster), 0);
  EXPECT_THAT(log.messages, ElementsAre());
  next(std::nullopt);
  EXPECT_NEAR(share(next(std::nullopt), kPoster), 0.5, 0.1);
  next(std::nullopt);
  EXPECT_EQ(change(next(std::nullopt)), 0);
  EXPECT_FALSE(matte.depth);
  EXPECT_THAT(log.messages, ElementsAre(HasSubstr("frame 2 has no depth; using colour alone")));
  for (int i = 0; i < 4; ++i) next();
  EXPECT_EQ(share(next(), kPoster), 0);
}

TEST_F(DepthFusionTest, SaysWhenDepthIsAllZero) {
  limit({.nearest = 1});
  const DepthMap depth = *room.frame().depth;
  as_mat(depth.counts) = 0;
  EXPECT_EQ(change(next(depth)), 0);
  EXPECT_THAT(log.messages, ElementsAre(HasSubstr("all zero")));
}

TEST_F(DepthFusionTest, IgnoresDepthThatFreezes) {
  const DepthMap frozen = *room.frame().depth;
  for (int step = 0; step < 12; ++step) {
    room.things = person(0.06 * step, 2);
    EXPECT_EQ(change(next(frozen)), 0) << step;
  }
  EXPECT_THAT(log.messages, ElementsAre(HasSubstr("stale")));
}

TEST_F(DepthFusionTest, MakesNothingOfDepthThatIsLate) {
  for (const double lag : {0.03, 0.06, 0.2}) {
    limit({});
    for (int step = 0; step < 8; ++step) {
      room.things = person(lag * (step - 4), 2);
      const Room earlier{person(lag * (std::max(step, 1) - 5), 2)};
      EXPECT_EQ(change(next(earlier.frame(step).depth)), 0) << lag << " m, step " << step;
    }
  }
  EXPECT_THAT(log.messages, testing::Contains(HasSubstr("does not line up")));
}

TEST_F(DepthFusionTest, IgnoresDepthFromAnotherShot) {
  EXPECT_EQ(change(next(Room{person(0.9, 2)}.frame().depth)), 0);
  EXPECT_THAT(log.messages, ElementsAre(HasSubstr("another shot")));
}

TEST_F(DepthFusionTest, CarriesNothingAcrossACut) {
  add({kBox});
  next();
  room = {{{{-0.2, -0.3, 0.4, 0.6}, 1.2, kPoster.colour, 1}}, 1.2};
  EXPECT_EQ(cv::countNonZero(next()), 0);
}

}  // namespace
}  // namespace stagekey::test
