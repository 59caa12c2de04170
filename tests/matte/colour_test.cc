// The default colour method, with a stand-in network that keys out red, so that the right answer is known.
#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>
#include <set>

#include "frame/convert.h"
#include "frame/opencv_view.h"
#include "matte/colour/steadier.h"
#include "matte/colour/subject.h"
#include "matte/colour/view.h"
#include "matte/matter.h"
#include "support/errors.h"

namespace stagekey {
namespace {

constexpr Size kPicture{960, 540};
const cv::Scalar kRed(230, 0, 0);
const cv::Scalar kWall(0, 200, 220);

struct Record {
  int opened = 0;
  double working_pixels = 0;
  Look look;
  std::set<double> ratios;
  double brightest = 0;
  size_t largest_view = 0;
  int frames_remembered = 0;
  Stream* newest = nullptr;
};

class RedStream : public Stream {
 public:
  RedStream(Size working, Record& record) : working_(working), record_(record) { forget(); }

  void process(ImageView frame, const Look& look, MutableImageView output) override {
    const cv::Mat rgb = as_mat(frame);
    cv::Mat red;
    cv::extractChannel(rgb, red, 0);
    cv::Mat rgba = as_mat(output);
    cv::cvtColor(rgb, rgba, cv::COLOR_RGB2RGBA);
    cv::threshold(red, red, 0, 65535, cv::THRESH_BINARY);
    cv::insertChannel(red, rgba, 3);
    record_.working_pixels += static_cast<double>(working_.area());
    record_.look = look;
    record_.ratios.insert(look.ratio);
    record_.brightest = std::max(record_.brightest, look.gain * cv::norm(rgb, cv::NORM_INF));
    record_.largest_view = std::max(record_.largest_view, frame.size.area());
    record_.frames_remembered = frames_++;
  }

  void reset() override { forget(); }
  Tensor read(const std::string& state) const override { return states_.at(state); }
  void write_state(const std::string& state, const Tensor& values) override { states_.at(state) = values; }
  std::vector<StageTime> profile() const override { return {}; }

 private:
  void forget() {
    frames_ = 0;
    for (int level = 1; level <= kStateLevels; ++level) {
      const Size size = size_at_level(working_, level);
      states_[state_name(level)] = {{1, size.height, size.width}, std::vector<float>(size.area())};
    }
  }

  Size working_;
  Record& record_;
  TensorMap states_;
  int frames_ = 0;
};

class RedEngine : public Engine {
 public:
  std::unique_ptr<Stream> open(const StreamOptions& options) const override {
    auto stream = std::make_unique<RedStream>(options.working, record);
    ++record.opened;
    record.newest = stream.get();
    return stream;
  }
  std::string description() const override { return "red"; }

  mutable Record record;
};

Image picture_of(const Boxes& people, const cv::Scalar& wall = kWall, double exposure = 1) {
  Image picture(kPicture, PixelFormat::rgb8);
  as_mat(picture) = wall * exposure;
  for (const cv::Rect& person : people) cv::rectangle(as_mat(picture), person, kRed * exposure, cv::FILLED);
  return picture;
}

cv::Mat channel_of(const Image& image, int channel) {
  cv::Mat plane;
  cv::extractChannel(as_mat(image), plane, channel);
  return plane;
}

class Following : public testing::Test {
 protected:
  // How many pixels of the matte are wrong.
  int errors(const Image& picture) {
    const Image rgba = matter.process({.colour = picture}).rgba;
    return cv::countNonZero((channel_of(rgba, 3) > 0) != (channel_of(picture, 0) > 0));
  }

  std::shared_ptr<RedEngine> engine = std::make_shared<RedEngine>();
  Record& record = engine->record;
  Matter matter{engine, {}};
  const cv::Rect speaker{400, 100, 180, 440};
};

TEST_F(Following, LooksCloserAtAStillSubjectForTheSameWork) {
  EXPECT_EQ(errors(picture_of({speaker})), 0);
  record = {};
  constexpr int kFrames = 20;
  for (int i = 0; i < kFrames; ++i) EXPECT_EQ(errors(picture_of({speaker})), 0);
  EXPECT_EQ(record.opened, 0);
  EXPECT_GT(record.look.ratio, 1.5 * default_ratio(kPicture));
  EXPECT_LE(record.working_pixels, kFrames * 512 * 288);
}

TEST_F(Following, NeverCutsOffSomeoneWhoMoves) {
  for (int i = 0; i < 40; ++i) {
    const cv::Rect runner(10 + i * i / 2, 200, 90, 300);
    const cv::Rect sudden_arm(runner.x, 250, i == 10 ? 400 : 90, 30);
    EXPECT_EQ(errors(picture_of({runner, sudden_arm})), 0) << i;
  }
  EXPECT_LT(record.opened, 30);
}

TEST_F(Following, FindsANewcomerAnywhereWithinFiveFrames) {
  for (const cv::Point corner : {cv::Point(0, 0), {900, 0}, {0, 440}, {900, 440}, {620, 200}}) {
    for (int wait = 1; wait <= 4; wait += 3) {
      matter = Matter(engine, {});
      for (int i = 0; i < wait; ++i) errors(picture_of({speaker}));
      const Image both = picture_of({speaker, {corner, cv::Size(60, 100)}});
      for (int i = 0; i < 4; ++i) errors(both);
      EXPECT_EQ(errors(both), 0) << corner << " after " << wait;
    }
  }
}

TEST_F(Following, CoversACrowdAndClosesInWhenItLeaves) {
  Boxes crowd{speaker};
  for (const int x : {10, 200, 700, 880}) crowd.emplace_back(x, 200, 60, 300);
  EXPECT_EQ(errors(picture_of(crowd)), 0);
  const double crowded_ratio = record.look.ratio;
  for (int i = 0; i < 50; ++i) EXPECT_EQ(errors(picture_of({speaker})), 0);
  EXPECT_GT(record.look.ratio, crowded_ratio);
}

TEST_F(Following, ForgetsAtACutButNotInAPan) {
  const auto striped = [&](int shift) {
    const Image picture = picture_of({});
    for (int x = shift - 240; x < kPicture.width; x += 120)
      cv::rectangle(as_mat(picture), {x, 0, 60, 540}, {0, 40, 40}, cv::FILLED);
    cv::rectangle(as_mat(picture), speaker, kRed, cv::FILLED);
    return picture;
  };
  for (int i = 0; i < 10; ++i) errors(striped(12 * i));
  EXPECT_EQ(record.frames_remembered, 10);
  EXPECT_EQ(errors(picture_of({speaker}, {0, 90, 250})), 0);
  EXPECT_EQ(record.frames_remembered, 1);
}

TEST_F(Following, BrightensOnlyDarkPicturesAndOnlyForTheNetwork) {
  errors(picture_of({speaker}));
  EXPECT_EQ(record.look.gain, 1);
  const Image dark = picture_of({speaker}, kWall, 0.2);
  const Image rgba = matter.process({.colour = dark}).rgba;
  EXPECT_GT(record.look.gain, 4);
  EXPECT_LT(record.look.gain * 0.2 * 230, 255);
  EXPECT_EQ(cv::norm(as_mat(convert(rgba, PixelFormat::rgb8)), as_mat(dark)), 0);
}

TEST_F(Following, DoesNotBlindItselfToANewcomerInBrighterLight) {
  const cv::Rect lit(700, 0, 260, 540);
  for (int i = 0; i < 6; ++i) {
    const Image picture = picture_of({speaker}, kWall, 0.12);
    as_mat(picture)(lit) = kWall;
    if (i > 0) as_mat(picture)({800, 300, 60, 150}) = kRed;
    const int wrong = errors(picture);
    EXPECT_TRUE(i < 5 || wrong == 0);
  }
  EXPECT_LE(record.brightest, 255);
}

TEST_F(Following, StillSurveysEverythingWhileSomethingFlickers) {
  for (int i = 0; i < 36; ++i) {
    const Image picture = picture_of({speaker});
    as_mat(picture)({20, 20, 50, 50}) = cv::Scalar(0, 7 * i, 255 * (i % 2));
    errors(picture);
    if (i == 0) record = {};
  }
  EXPECT_EQ(record.largest_view, kPicture.area());
}

TEST_F(Following, LooksLessCloselyAsNoiseRises) {
  errors(picture_of({speaker}));
  const double clean_ratio = record.look.ratio;
  for (int i = 0; i < 17; ++i) {
    const Image picture = picture_of({speaker});
    cv::Mat noise(kPicture.height, kPicture.width, CV_8UC3);
    cv::randu(noise, cv::Scalar::all(0), cv::Scalar(1, 40, 1));
    as_mat(picture) -= noise;
    errors(picture);
  }
  EXPECT_LT(record.look.ratio, 0.9 * clean_ratio);
}

TEST_F(Following, BestQualityTakesThreeDifferentViewsEvenAtAGivenRatio) {
  matter = Matter(engine, {.colour = {.ratio = 0.5, .quality = Quality::best}});
  EXPECT_EQ(errors(picture_of({speaker})), 0);
  EXPECT_EQ(record.ratios.size(), 3);
}

TEST_F(Following, AGivenRatioShowsTheWholeFrame) {
  matter = Matter(engine, {.colour = {.ratio = 0.25}});
  errors(picture_of({speaker}));
  record = {};
  EXPECT_EQ(errors(picture_of({speaker})), 0);
  EXPECT_EQ(record.working_pixels, 240 * 135);
}

TEST_F(Following, HandlesBestQualityDeepPicturesAndAnySize) {
  matter = Matter(engine, {.colour = {.quality = Quality::best}});
  const Image picture = picture_of({{20, 100, 100, 300}, speaker});
  EXPECT_EQ(errors(picture), 0);
  EXPECT_EQ(errors(convert(picture, PixelFormat::rgb16)), 0);
  for (const Size size : {Size{1, 1}, {3, 700}, {2000, 2}}) {
    const Image sliver(size, PixelFormat::rgb8);
    as_mat(sliver) = kRed;
    EXPECT_EQ(errors(sliver) + errors(sliver), 0) << size.width;
  }
}

TEST_F(Following, MemoryMovesWithTheWindow) {
  for (const bool mirrored : {false, true}) {
    // Each cell of the state holds the picture column that it lies over.
    const auto column = [&](cv::Rect window, double ratio, int cell) {
      const double offset = (cell + 0.5) * 4 / ratio;
      return mirrored ? window.br().x - offset : window.x + offset;
    };
    const cv::Rect before(100, 40, 480, 400);
    const cv::Rect after(200, 80, 320, 320);
    View view(engine, 1, mirrored);
    view.aim({before}, 0.5);
    view.matte(picture_of({}).view(), Glance(picture_of({}).view()),
               Image(kPicture, PixelFormat::rgba8).mutable_view());
    Tensor state = record.newest->read("state4");
    for (size_t i = 0; i < state.values.size(); ++i) state.values[i] = column(before, 0.5, i % state.shape[2]);
    record.newest->write_state("state4", state);
    view.aim({after}, 0.75);
    state = record.newest->read("state4");
    for (size_t i = 0; i < state.values.size(); ++i) {
      ASSERT_NEAR(state.values[i], column(after, 0.75, i % state.shape[2]), 0.25) << mirrored;
    }
  }
}

class Alpha : public testing::Test {
 protected:
  Alpha() { as_mat(rgba) = cv::Scalar::all(0); }
  void paint(cv::Rect area, int alpha) { as_mat(rgba)(area) = cv::Scalar(1, 2, 3, alpha); }
  cv::Vec4b at(int x, int y) const { return as_mat(rgba).at<cv::Vec4b>(y, x); }

  Image rgba{kPicture, PixelFormat::rgba8};
};

TEST_F(Alpha, GhostsAndFaintHolesGoButBlurAndGapsStay) {
  paint({100, 100, 200, 400}, 255);
  paint({130, 150, 30, 30}, 170);  // A faint hole.
  paint({200, 300, 40, 60}, 170);  // A gap with a soft edge.
  paint({219, 310, 2, 40}, 0);
  paint({330, 200, 40, 40}, 100);   // A blurred hand.
  paint({700, 200, 80, 200}, 100);  // A ghost.
  const Boxes people = settle_subject(rgba.mutable_view(), picture_of({}).view(), {0, 0, 960, 540});
  EXPECT_EQ(people.size(), 2);
  EXPECT_EQ(at(140, 160), cv::Vec4b(0, 200, 220, 255));
  EXPECT_EQ(at(205, 320)[3], 170);
  EXPECT_EQ(at(350, 220)[3], 100);
  EXPECT_EQ(cv::countNonZero(channel_of(rgba, 3).colRange(400, 960)), 0);
}

TEST_F(Alpha, ShimmerIsHalvedOnlyInDarkShotsAndMovementNever) {
  const auto after = [&](int first, int second, float gain) {
    Steadier steadier;
    for (const int alpha : {first, second}) {
      paint({0, 0, 1, 1}, alpha);
      steadier.steady(rgba.mutable_view(), gain);
    }
    return at(0, 0)[3];
  };
  EXPECT_EQ(after(100, 120, 5), 110);
  EXPECT_EQ(after(100, 120, 1), 120);
  EXPECT_EQ(after(255, 0, 5), 0);
}

TEST_F(Alpha, ChokeMovesTheEdgeByItsAmount) {
  for (const double choke : {3.0, -2.0, 1.5}) {
    paint({0, 0, 960, 540}, 0);
    paint({0, 0, 100, 540}, 255);
    apply_edge_controls({.choke = choke}, rgba.mutable_view());
    EXPECT_NEAR(cv::sum(channel_of(rgba, 3).row(0))[0] / 255, 100 - choke, 0.01);
    EXPECT_EQ(at(0, 0), cv::Vec4b(1, 2, 3, 255));
  }
}

TEST_F(Alpha, FeatherSoftensWithoutMovingTheEdge) {
  paint({0, 0, 100, 540}, 255);
  apply_edge_controls({.feather = 8}, rgba.mutable_view());
  EXPECT_NEAR(at(99, 0)[3] + at(100, 0)[3], 255, 1);
  EXPECT_GT(at(104, 0)[3], 20);
  EXPECT_EQ(at(114, 0)[3], 0);
}

TEST_F(Alpha, BlackAndWhitePointsStretchIt) {
  for (int x = 0; x < 256; ++x) paint({x, 0, 1, 1}, x);
  apply_edge_controls({.black_point = 0.2, .white_point = 0.6}, rgba.mutable_view());
  EXPECT_EQ(at(51, 0)[3], 0);
  EXPECT_EQ(at(91, 0)[3], 100);
  EXPECT_EQ(at(153, 0)[3], 255);
}

TEST_F(Following, EdgeControlsApplyAndAreChecked) {
  matter = Matter(engine, {.edge = {.choke = 1}});
  EXPECT_EQ(errors(picture_of({speaker})), speaker.area() - (speaker.width - 2) * (speaker.height - 1));
  EXPECT_ERROR(Matter(engine, {.edge = {.black_point = 0.7, .white_point = 0.6}}), "black point");
  EXPECT_ERROR(Matter(engine, {.edge = {.choke = 101}}), "choke");
  EXPECT_ERROR(Matter(engine, {.edge = {.feather = -1}}), "feather");
}

}  // namespace
}  // namespace stagekey
