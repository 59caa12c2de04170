#include "pipeline/demo/simulated_stage.h"

#include <numbers>
#include <random>
#include <span>

#include "frame/convert.h"
#include "render/built_in_set.h"
#include "render/compositor.h"
#include "render/set_builder.h"

namespace stagekey {
namespace {

using Builder = SetBuilder;

constexpr Size kSize{960, 540};
constexpr int kFrameRate = 24;
constexpr int kSeconds = 5;

Pose turned(const glm::dvec3& position, const Angles& angles) { return {position, to_rotation(angles)}; }

void add_room(Builder& builder) {
  const int room = builder.add_node(Builder::kStage, {kBuiltInMark});
  const auto box = [&](const glm::dvec3& centre, const glm::vec3& size, uint32_t colour) {
    builder.add_box(room, {centre}, size, Builder::paint(colour));
  };
  box({0, 0, -0.05}, {14, 12, 0.1}, 0x8C8880);
  box({0, 2.7, 2}, {14, 0.1, 4}, 0xB8B4A8);
  box({0, 2.64, 0.06}, {14, 0.03, 0.12}, 0xE0DED8);
  for (const double side : {-5, 5}) box({side, 0, 2}, {0.1, 12, 4}, 0xA8A69C);
  box({-2.3, 2.63, 1.03}, {0.95, 0.06, 2.06}, 0x7C6048);
  box({0.3, 2.63, 1.6}, {1.6, 0.04, 1}, 0x40604C);
  box({-0.1, 2.6, 1.7}, {0.3, 0.02, 0.4}, 0xA8B888);
  box({0.6, 2.6, 1.5}, {0.5, 0.02, 0.3}, 0x789890);
  box({2.3, 2.3, 0.9}, {1.1, 0.5, 1.8}, 0x687078);
  box({-1.1, 2.2, 0.25}, {0.7, 0.5, 0.5}, 0xB08C5C);
  box({-1.15, 2.2, 0.68}, {0.45, 0.4, 0.36}, 0xA07C50);
  box({1.9, 0.9, 0.2}, {0.6, 0.4, 0.4}, 0x30343A);
  box({-2, 0.8, 0.85}, {0.04, 0.04, 1.7}, 0x202020);
  box({-2, 0.8, 1.85}, {0.45, 0.2, 0.4}, 0x303030);
}

// It faces -Y.
void add_figure(Builder& builder) {
  const Set::Material shell = Builder::paint(0xF4F0E8, 0.4F);
  const Set::Material coat = Builder::paint(0xF08A24, 0.6F);
  const Set::Material legs = Builder::paint(0x2878C8, 0.6F);
  const Set::Material dark = Builder::paint(0x181C28, 0.3F);
  const int feet = builder.add_node(Builder::kStage);
  builder.animate(feet, kSeconds, [](double phase) { return turned(kBuiltInMark, {.pan = -16 * std::sin(phase)}); });
  const int body = builder.add_node(feet);
  builder.animate(body, kSeconds / 2.0,
                  [](double phase) { return turned({0, 0, 0.88}, {.roll = 5 * std::sin(phase)}); });
  builder.add_capsule(body, {{0, 0, 0.36}}, 0.19F, 0.27F, coat);
  builder.add_capsule(body, {{0, 0, 0.72}}, 0.16F, 0, shell);
  builder.add_capsule(body, turned({-0.045, -0.095, 0.73}, {.roll = -90}), 0.07F, 0.09F, dark);
  for (const double side : {-1, 1}) {
    builder.add_capsule(body, {{0.048 * side, -0.152, 0.735}}, 0.02F, 0, Builder::glow(0x70F0FF));
    builder.add_capsule(feet, turned({0.09 * side, 0, 0.86}, {.roll = -4 * side}), 0.082F, 0.72F, legs);
    builder.add_capsule(feet, turned({0.145 * side, 0.03, 0.07}, {-12 * side, -90, 0}), 0.075F, 0.14F, shell);
    const bool waves = side < 0;
    const int arm = builder.add_node(body, turned({0.2 * side, 0, 0.43}, {0, -15, waves ? 70.0 : -35.0}));
    builder.add_capsule(arm, {}, 0.06F, 0.27F, coat);
    const int forearm = builder.add_node(arm);
    builder.animate(forearm, kSeconds / 5.0, [waves](double phase) {
      return turned({0, 0, -0.27}, {.roll = waves ? 80 + 24 * std::sin(phase) : -75});
    });
    builder.add_capsule(forearm, {}, 0.052F, 0.22F, coat);
    builder.add_capsule(forearm, {{0, 0, -0.28}}, 0.065F, 0, shell);
    if (waves) continue;
    const int stick = builder.add_node(forearm, turned({0, 0, -0.28}, {.roll = 116}));
    builder.add_capsule(stick, {{0, 0, 0.45}}, 0.02F, 0.55F, shell);
    builder.add_capsule(stick, {{0, 0, 0.62}}, 0.17F, 0.03F, Builder::paint(0xE02848, 0.25F));
  }
}

std::shared_ptr<const Set> stage_scene() {
  Builder builder;
  add_room(builder);
  add_figure(builder);
  return std::make_shared<Set>(builder.finish());
}

class SimulatedStage : public Source {
 public:
  SimulatedStage() { clear(nobody_.rgba.mutable_view()); }

  SourceInfo info() const override { return {.frame_rate = {kFrameRate, 1}, .frame_count = kSeconds * kFrameRate}; }
  void select(const FrameRange& range) override { index_ = range.first; }

  std::optional<Frame> read() override {
    if (index_ >= kSeconds * kFrameRate) return std::nullopt;
    const double seconds = static_cast<double>(index_) / kFrameRate;
    const TrackingSample truth = simulated_tracking(seconds);
    const Image picture = camera_.composite(nobody_, {{truth.pose, *truth.lens}, seconds}, {});
    return Frame{index_++,        seconds, convert(picture, PixelFormat::rgb8), truth.lens, sense(camera_.set_depth()),
                 1.0 / kFrameRate};
  }

 private:
  // As from a stereo camera, the noise grows with the square of the distance, and some readings are missing.
  DepthMap sense(DepthMap depth) {
    std::uniform_real_distribution<float> noise(-1, 1);
    for (int y = 0; y < kSize.height; ++y) {
      for (uint16_t& count : std::span(depth.counts.mutable_view().row<uint16_t>(y), kSize.width)) {
        const float metres = count * depth.metres_per_count;
        const float chance = noise(random_);
        count = chance > 0.99F
                    ? 0
                    : static_cast<uint16_t>(count + chance * 0.001F * metres * metres / depth.metres_per_count);
      }
    }
    return depth;
  }

  Compositor camera_{stage_scene()};
  Matte nobody_{Image(kSize, PixelFormat::rgba8)};
  std::minstd_rand random_{1};  // NOLINT(bugprone-random-generator-seed): every demo is the same.
  int64_t index_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_simulated_stage() { return std::make_unique<SimulatedStage>(); }

TrackingSample simulated_tracking(double seconds) {
  const double phase = 2 * std::numbers::pi * seconds / kSeconds;
  const Pose arm =
      turned(kBuiltInMark + glm::dvec3(0, 0, 1.02), {8 + 30 * std::sin(phase), -6 - 2 * std::cos(phase), 0});
  return {seconds, arm * Pose{{0, -3.35 - 0.2 * std::cos(phase), 0}}, std::nullopt,
          Lens{kSize, 730, 730, 479.5, 269.5}};
}

}  // namespace stagekey
