#include "render/compositor.h"

#include <gtest/gtest.h>

#include <thread>

#include "render/set_builder.h"
#include "render/stage_box.h"
#include "render/subject.h"
#include "support/marker.h"

namespace stagekey::test {
namespace {

using Builder = SetBuilder;

constexpr Size kSize{160, 120};
constexpr int kStage = Builder::kStage;
const Camera kCamera{{{0, 0, 1.5}}, {kSize, 150, 150, 79.5, 59.5}};
const SetLook kPlain{.contact_shadow = 0, .light_wrap = 0};

std::shared_ptr<const Set> finish(Builder& builder) { return std::make_shared<Set>(builder.finish()); }

void add_wall(Builder& builder, uint32_t colour) {
  builder.add_box(kStage, {{0, 9, 1.5}}, {40, 0.1, 40}, Builder::glow(colour));
}

double coded(double light) { return 255 * from_linear(Transfer::srgb, light); }

// Green, from column 40 to 119. Its first ten columns are half-transparent hair.
Matte subject(double left_metres = 0, double right_metres = 0) {
  Matte matte = empty_matte(kSize);
  if (left_metres > 0) matte.depth = DepthMap{Image({80, 60}, PixelFormat::grey16)};
  for (int y = 0; y < kSize.height; ++y) {
    for (int x = 0; x < kSize.width; ++x) {
      uint8_t* pixel = matte.rgba.mutable_view().row<uint8_t>(y) + 4 * x;
      pixel[1] = 255;
      if (x >= 40 && x < 120) pixel[3] = x < 50 ? 128 : 255;
      if (matte.depth)
        matte.depth->counts.mutable_view().row<uint16_t>(y / 2)[x / 2] = 1000 * (x < 80 ? left_metres : right_metres);
    }
  }
  return matte;
}

void expect_colour(const Image& picture, glm::ivec2 place, const glm::dvec3& wanted, double tolerance = 1) {
  for (int i = 0; i < 3; ++i)
    EXPECT_NEAR(level(picture, place.x, place.y, i), wanted[i], tolerance)
        << "channel " << i << " at " << place.x << ", " << place.y;
}

class EachQuality : public testing::TestWithParam<SetQuality> {};
INSTANTIATE_TEST_SUITE_P(, EachQuality, testing::Values(SetQuality::fast, SetQuality::fine));

TEST_P(EachQuality, AnObjectPassingThroughTheSubjectHidesAndIsHiddenAtTheRightFrames) {
  Builder builder;
  add_wall(builder, 0x0000FF);
  const int bar = builder.add_node(kStage);
  builder.add_box(bar, {}, {9, 0.002, 0.4}, Builder::glow(0xFF0000));
  builder.animate(bar, 20, [](double phase) { return Pose{{0, 1.025 + phase / std::numbers::pi / 2, 1.5}}; });
  Compositor compositor(finish(builder), GetParam());
  // The bar moves 5 cm a frame. It passes the hand and hair at 1.3 m after frame 5, and the body at 1.7 m after 13.
  for (int frame = 0; frame < 20; ++frame) {
    SCOPED_TRACE(frame);
    const Image picture = compositor.composite(subject(1.3, 1.7), {kCamera, static_cast<double>(frame)}, kPlain);
    const glm::dvec3 red(255, 0, 0);
    const glm::dvec3 green(0, 255, 0);
    expect_colour(picture, {45, 60}, frame <= 5 ? red : glm::dvec3(coded(127 / 255.0), coded(128 / 255.0), 0));
    expect_colour(picture, {65, 60}, frame <= 5 ? red : green);
    expect_colour(picture, {100, 60}, frame <= 13 ? red : green);
    expect_colour(picture, {45, 5}, {0, coded(128 / 255.0), coded(127 / 255.0)});
  }
}

TEST_P(EachQuality, EdgesAreSmoothAndShowNoWallBetweenAnObjectAndTheSubject) {
  Builder builder;
  add_wall(builder, 0x0000FF);
  builder.add_box(kStage, {{0, 1, 1}, to_rotation({.roll = 7})}, {9, 0.002, 1}, Builder::glow(0xFF0000));
  const Image picture = Compositor(finish(builder), GetParam()).composite(subject(), {kCamera}, kPlain);
  for (int x = 5; x < 35; ++x) {
    double covered = 0;
    for (int y = 0; y < kSize.height; ++y) covered += to_linear(Transfer::srgb, level(picture, x, y, 0) / 255);
    EXPECT_NEAR(covered, 60 - (x - 79.5) * std::tan(glm::radians(7.0)) + 75 * (1 / std::cos(glm::radians(7.0)) - 1),
                0.25)
        << x;
  }
  for (int y = 0; y < kSize.height; ++y) {
    for (int x = 50; x < 120; ++x) ASSERT_LE(level(picture, x, y, 2), 1) << x << ", " << y;
  }
}

TEST_P(EachQuality, EachKindOfLightCastsItsShadow) {
  for (const Set::LightKind kind : {Set::LightKind::sun, Set::LightKind::point, Set::LightKind::spot}) {
    Builder builder;
    builder.add_box(kStage, {{0, 4, -0.05}}, {12, 12, 0.1}, Builder::paint(0xFFFFFF));
    builder.add_box(kStage, {{0, 5, 1}}, {0.6, 0.6, 0.05}, Builder::paint(0xFFFFFF));
    const int lamp = builder.add_node(kStage, {{0, 5, 5}});
    Set set = builder.finish();
    set.lights.push_back({kind, lamp, {900, 0, 0}, 0.5, 0.6});
    const Image picture =
        Compositor(std::make_shared<Set>(set), GetParam()).composite(empty_matte(kSize), {kCamera}, kPlain);
    const glm::ivec2 shaded = kCamera.project({0, 5, 0});
    const glm::ivec2 lit = kCamera.project({1, 5, 0});
    EXPECT_NEAR(level(picture, shaded.x, shaded.y, 0), level(picture, shaded.x, shaded.y, 1), 1);
    EXPECT_GT(level(picture, lit.x, lit.y, 0), level(picture, lit.x, lit.y, 1) + 80);
  }
}

TEST(Compositor, EachMapOfAMaterialActs) {
  // The middle of a grey wall that is lit from above and to the right.
  const auto draw = [](Set::MapKind kind, const std::array<uint8_t, 4>& texel, const Set::Material& material) {
    Builder builder;
    builder.add_box(kStage, {{0, 2, 1.5}}, {1, 0.1, 1}, material);
    Set set = builder.finish();
    std::ranges::copy(texel, set.pictures.emplace_back(Size{1, 1}, PixelFormat::rgba8).mutable_view().data);
    set.meshes[0].material.maps[kind] = Set::Map();
    Compositor compositor(std::make_shared<Set>(set));
    return level(compositor.composite(empty_matte(kSize), {kCamera}, {.lighting = {.key_pan = 45}}), 80, 60, 0);
  };
  const Set::Material grey = Builder::paint(0x808080);
  const double flat = draw(Set::kNormalMap, {128, 128, 255, 255}, grey);
  EXPECT_GT(draw(Set::kNormalMap, {204, 128, 230, 255}, grey), draw(Set::kNormalMap, {51, 128, 230, 255}, grey) + 10);
  EXPECT_GT(draw(Set::kNormalMap, {128, 204, 230, 255}, grey), draw(Set::kNormalMap, {128, 51, 230, 255}, grey) + 10);
  EXPECT_LT(draw(Set::kOcclusionMap, {0, 255, 255, 255}, grey), flat - 20);
  EXPECT_NEAR(draw(Set::kMetalRoughMap, {0, 255, 0, 255}, Builder::paint(0x808080, 0.8F, 1)), flat, 1);
  const Set::Material lamp{.colour = {0, 0, 0, 1}, .metallic = 1, .emission = {0.5, 0, 0}};
  EXPECT_NEAR(draw(Set::kEmissionMap, {188, 0, 0, 255}, lamp), coded(0.25), 2);
  const Set::Material stencil{.alpha = Set::Alpha::mask, .is_unlit = true};
  EXPECT_EQ(draw(Set::kColourMap, {0, 0, 0, 140}, stencil), 0);
  EXPECT_GT(draw(Set::kColourMap, {0, 0, 0, 110}, stencil), 100);
}

TEST(Compositor, ACardStandsAtItsDistanceAndGlassTintsItOnlyFromInFront) {
  Builder builder;
  add_wall(builder, 0);
  builder.add_box(kStage, {{0, 3, 1.5}}, {9, 0.01, 9},
                  {.colour = {1, 0, 0, 0.25}, .alpha = Set::Alpha::blend, .is_unlit = true});
  Compositor compositor(finish(builder));
  SetLook look = kPlain;
  look.card_distance = 2.9;
  expect_colour(compositor.composite(subject(), {kCamera}, look), {100, 60}, {0, 255, 0});
  look.card_distance = 3.1;
  expect_colour(compositor.composite(subject(), {kCamera}, look), {100, 60}, {coded(0.25), coded(0.75), 0});
}

TEST(Compositor, AMarkerIsWhereARealLensAndAPlacedSetPutIt) {
  Builder builder;
  builder.add_capsule(kStage, {{0, 1, 0.5}}, 0.02, 0, Builder::glow(0xFF0000));
  Compositor compositor(finish(builder));
  SetLook look;
  look.placement = {{-1, 3, 0}, {.pan = 90}, 2};  // The marker comes to (1, 3, 1).
  Camera camera{{{0, 0, 1.5}}, {{320, 240}, 260, 250, 150, 128, {-0.25, 0.06, 0.004, -0.003, 0}}};
  for (const Angles& angles : {Angles{-10, 10, 0}, Angles{45, -28, 0}, Angles{20, -5, 30}}) {
    camera.pose.rotation = to_rotation(angles);
    const Image picture = compositor.composite(empty_matte(camera.lens.size), {camera}, look);
    EXPECT_LT(glm::distance(find_red_marker(picture), camera.project({1, 3, 1})), 0.5) << angles.pan;
  }
}

TEST(Compositor, AStillSetBehindAStillCameraIsDrawnOnceFromAnyThread) {
  Builder builder;
  add_wall(builder, 0x808080);
  Compositor compositor(finish(builder));
  compositor.composite(subject(), {kCamera, 0}, {});
  std::jthread([&] { compositor.composite(subject(1, 2), {kCamera, 1}, {.card_distance = 3}); }).join();
  EXPECT_EQ(compositor.times_set_was_drawn(), 1);
  std::jthread([&] {
    const Image picture = compositor.composite(subject(), {kCamera, 2}, {.lighting = {.exposure = 1}});
    expect_colour(picture, {0, 0}, glm::dvec3(coded(2 * to_linear(Transfer::srgb, 128 / 255.0F))));
  }).join();
  EXPECT_EQ(compositor.times_set_was_drawn(), 2);
}

TEST(Compositor, APanoramaTurnsWithTheCamera) {
  Image panorama({720, 360}, PixelFormat::rgb8);
  clear(panorama.mutable_view());
  // Two by two pixels across its seam, 20 degrees up.
  for (const int i : {0, 1, 2, 3}) panorama.mutable_view().row<uint8_t>(139 + i / 2)[3 * 719 * (i % 2)] = 255;
  const Camera camera{{{5, 5, 5}, to_rotation({170, 12, 20})}, kCamera.lens};
  const Image picture = Compositor(nullptr).composite(empty_matte(kSize), {camera, 0, {panorama, true}}, {});
  EXPECT_LT(glm::distance(find_red_marker(picture),
                          camera.project(Pose{{5, 5, 5}, to_rotation({180, 20, 0})} * glm::dvec3(0, 1, 0))),
            0.5);
}

TEST(Compositor, LightWrapTouchesOnlyTheOutlineAndKeepsSixteenBits) {
  Image white(kSize, PixelFormat::rgb8);
  std::fill_n(white.mutable_view().data, white.view().stride * kSize.height, 255);
  Matte matte{convert(subject().rgba, PixelFormat::rgba16)};
  matte.rgba.mutable_view().row<uint16_t>(60)[4 * 100] = 12345;
  const Image picture = Compositor(nullptr).composite(matte, {kCamera, 0, {white}}, {});
  EXPECT_EQ(picture.view().row<uint16_t>(60)[4 * 100], 12345);
  EXPECT_GT(level(picture, 119, 60, 0), 50);
  EXPECT_EQ(level(picture, 112, 60, 0), 0);
}

TEST(Compositor, FeetShadeTheFloorAndNeverSinkIntoIt) {
  Builder builder;
  builder.add_box(kStage, {{0, 4, -0.05}}, {20, 20, 0.1}, Builder::glow(0xFFFFFF));
  Compositor compositor(finish(builder));
  Matte matte = subject();
  const int feet = kCamera.project({0, 5, 0}).y;
  clear(matte.rgba.mutable_view().crop({0, feet, {kSize.width, kSize.height - feet}}));
  const Image standing = compositor.composite(matte, {kCamera}, {.card_distance = 5});
  EXPECT_LT(level(standing, 90, feet, 0), 200);
  EXPECT_EQ(level(standing, 5, feet, 0), 255);
  EXPECT_EQ(level(standing, 90, 119, 0), 255);
  EXPECT_EQ(level(compositor.composite(matte, {kCamera}, {.card_distance = 2}), 90, feet, 0), 255);
  expect_colour(compositor.composite(matte, {kCamera}, {.card_distance = 8}), {90, feet - 5}, {0, 255, 0});
}

TEST(Feet, GiveTheCamerasHeightOnlyWhenTheyShow) {
  Matte matte = subject(3, 3);
  EXPECT_FALSE(drop_to_feet(matte, kCamera.lens, 2));
  clear(matte.rgba.mutable_view().crop({0, 110, {kSize.width, 10}}));
  EXPECT_FALSE(drop_to_feet(matte, kCamera.lens, 2)) << "behind a desk";
  clear(matte.rgba.mutable_view().crop({0, 60, {100, 60}}));
  EXPECT_NEAR(drop_to_feet(matte, kCamera.lens, 2).value(), 1, 0.02);
}

TEST(StageBox, KeepsWhatIsInsideItWhereverTheCameraIs) {
  const StageBox box{{-1, 1, 0}, {1, 2, 3}};
  StageBoxCutter cutter;
  const Matte matte = subject(1.5, 2.5);
  Camera camera = kCamera;
  for (const bool has_moved : {false, true}) {
    camera.pose.position.y = has_moved ? -1 : 0;
    const Image cut = cutter.cut(matte, camera, box, 2).rgba;
    EXPECT_EQ(level(cut, 45, 60, 3), has_moved ? 0 : 128);
    EXPECT_EQ(level(cut, 100, 60, 3), has_moved ? 255 : 0);
  }
  EXPECT_EQ(level(cutter.cut(subject(), kCamera, box, 1.5).rgba, 100, 60, 3), 255);
  EXPECT_EQ(level(cutter.cut(subject(), kCamera, box, 2.5).rgba, 100, 60, 3), 0);
}

}  // namespace
}  // namespace stagekey::test
