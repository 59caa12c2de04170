#include <gtest/gtest.h>

#include <random>

#include "track/pose_buffer.h"
#include "track/rig.h"

namespace stagekey {
namespace {

double degrees_apart(const Pose& a, const Pose& b) {
  return glm::degrees(glm::length(to_rotation_vector(glm::conjugate(a.rotation) * b.rotation)));
}

void expect_same(const Pose& a, const Pose& b) {
  EXPECT_LT(glm::distance(a.position, b.position), 1e-9);
  EXPECT_LT(degrees_apart(a, b), 1e-6);
}

TEST(Pose, HasFreedsAxesAndAngles) {
  const glm::dmat3 axes = glm::mat3_cast(to_rotation({30, -10, 1.5}));
  EXPECT_LT(glm::distance(axes[0], {0.86346, -0.50377, -0.02578}), 1e-5);
  EXPECT_LT(glm::distance(axes[1], {0.49240, 0.85287, -0.17365}), 1e-5);
  for (const Angles& angles : {Angles{-135, 45, -170}, Angles{20, 90, 10}, Angles{20, -90, 10}}) {
    expect_same({.rotation = to_rotation(to_angles(to_rotation(angles)))}, {.rotation = to_rotation(angles)});
  }
}

TEST(PoseBuffer, InterpolatesTheShortWayRound) {
  PoseBuffer buffer(0);
  EXPECT_FALSE(buffer.at(0));
  buffer.add({0, {{0, 0, 0}, to_rotation({.pan = 170})}, 100});
  buffer.add({0.1, {{1, 0, 0}, to_rotation({.pan = -170})}, 200});
  buffer.add({0.05, {{9, 9, 9}}});
  const TrackingSample sample = buffer.at(0.025)->sample;
  expect_same(sample.pose, {{0.25, 0, 0}, to_rotation({.pan = 175})});
  EXPECT_DOUBLE_EQ(*sample.zoom, 125);
}

TEST(PoseBuffer, HoldsTheLastPoseWhileTrackingIsLost) {
  PoseBuffer buffer(0);
  for (int i = 0; i < 100; ++i) {
    if (i != 10 && (i <= 30 || i >= 70)) buffer.add({i / 50.0, {{i, 0, 0}}});
  }
  for (const auto& [seconds, x, is_lost] :
       {std::tuple(0.2, 10, false), {1.0, 30, true}, {1.5, 75, false}, {2.0, 99, false}, {3.0, 99, true}}) {
    EXPECT_NEAR(buffer.at(seconds)->sample.pose.position.x, x, 1e-9) << seconds;
    EXPECT_EQ(buffer.at(seconds)->is_lost, is_lost) << seconds;
  }
}

TEST(PoseBuffer, ForgetsOldSamples) {
  PoseBuffer buffer(0, 1);
  for (int i = 0; i <= 100; ++i) buffer.add({i / 10.0, {{i, 0, 0}}});
  EXPECT_EQ(buffer.at(0)->sample.pose.position.x, 90);
}

TEST(JitterFilter, IsStillOnATripodAndDoesNotLagInAPan) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::normal_distribution<double> noise;
  JitterFilter filter;
  Pose last;
  int changes = 0;
  for (int i = 0; i < 900; ++i) {
    const double seconds = i / 60.0;
    const double moved = std::max(seconds - 10, 0.0);
    const Pose truth{{0.1 * moved, 0, 1.5}, to_rotation({.pan = 5 * moved})};
    const Pose sensed = truth * Pose{0.0003 * glm::dvec3{noise(random), noise(random), noise(random)},
                                     to_rotation({0.01 * noise(random), 0.01 * noise(random), 0.01 * noise(random)})};
    const Pose filtered = filter.filter({seconds, sensed}, 1);
    EXPECT_LT(degrees_apart(filtered, truth), 0.1) << seconds;
    EXPECT_LT(glm::distance(filtered.position, truth.position), 0.003) << seconds;
    if (seconds > 1 && moved == 0) changes += filtered != last;
    if (moved > 0.1) expect_same(filtered, sensed);
    last = filtered;
  }
  EXPECT_LE(changes, 2) << "of 540 samples";
}

TEST(JitterFilter, LeavesCleanTrackingAlone) {
  JitterFilter filter;
  for (int i = 0; i < 100; ++i) {
    const Pose creep{{1e-5 * i, 0, 1}, to_rotation({.pan = 1e-3 * i})};
    expect_same(filter.filter({i / 60.0, creep}, 1), creep);
  }
}

TEST(Rig, ZeroingTheRotationUndoesAnyMount) {
  const Pose mount{.rotation = to_rotation({77, -90, 20})};
  const Pose later{{1, 2, 1}, to_rotation({25, 10, -5})};
  Rig rig;
  rig.zero_rotation(Pose{{0, 0, 1.5}} * mount);
  expect_same(rig.camera_pose(later * mount), later);
}

TEST(Rig, ZeroingTheLevelKeepsTheHeading) {
  const Pose lean{.rotation = to_rotation({0, 0, 2})};
  Rig rig;
  rig.zero_level(Pose{.rotation = to_rotation({.pan = 40})} * lean);
  const Pose later{{1, 2, 1}, to_rotation({-60, 20, 0})};
  expect_same(rig.camera_pose(later * lean), later);
}

TEST(Rig, ZeroingTheOriginAllowsForTheOffset) {
  Rig rig{.offset = {{0, 0.2, -0.1}}};
  const Pose tracker{{4, 5, 6}, to_rotation({.pan = 90})};
  expect_same(rig.camera_pose(tracker), {{4.2, 5, 5.9}, tracker.rotation});
  rig.zero_origin(tracker, 1.4);
  expect_same(rig.camera_pose(tracker), {{0, 0, 1.4}});
}

TEST(Rig, ZoomsThroughTheLensTable) {
  const Rig rig{
      .zoom_table = {{1000, {{200, 100}, 100, 100, 99.5, 49.5, {-0.2}}}, {3000, {{200, 100}, 300, 300, 99.5, 49.5}}}};
  EXPECT_EQ(rig.lens_for({.zoom = 2000}, {400, 200}), (Lens{{400, 200}, 400, 400, 199.5, 99.5, {-0.1}}));
  EXPECT_EQ(rig.lens_for({.zoom = 9000}, {200, 50}), (Lens{{200, 50}, 300, 300, 99.5, 24.5}));
  EXPECT_FALSE(Rig().lens_for({.zoom = 1}, {200, 100}));
}

}  // namespace
}  // namespace stagekey
