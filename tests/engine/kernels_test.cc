// The CPU kernels of every instruction set against the reference engine, feature by feature.
#include <algorithm>

#include "base/error.h"
#include "engine/cpu/cpu_engine.h"
#include "engine/harness.h"

namespace stagekey::test {
namespace {

constexpr float kF32Tolerance = 1e-4F;
// bf16 rounds each operand by up to 2^-9, and that adds up over some sixty layers. A misplaced word gives about 1.
constexpr float kBf16Tolerance = 0.06F;

struct Case {
  Size frame;
  double ratio;
};

class Kernels : public ::testing::TestWithParam<std::string> {
 protected:
  static void expect_features_match(Encoder encoder, bool narrow, const std::vector<Case>& cases) {
    const Model& model = formula_model(encoder);
    const std::vector<cpu::Target> targets = cpu::supported_targets();
    const cpu::Target& target = *std::ranges::find(targets, GetParam(), &cpu::Target::name);
    using enum cpu::Arithmetic;
    const auto engine = cpu::make_engine(model, target, narrow ? std::max(target.fastest, bf16) : f32);
    const auto reference = exact_engine("reference", model);
    const float tolerance = narrow ? kBf16Tolerance : kF32Tolerance;
    std::vector<std::string> names{"projection", "seg_logit"};
    for (const Feature& feature : model.network.features) names.push_back(feature.name);

    for (const auto& [size, ratio] : cases) {
      SCOPED_TRACE(text("{}x{} at {}", size.width, size.height, ratio));
      const StreamOptions options{.working = working_size(size, ratio), .threads = 3, .keeps_features = true};
      const auto actual = engine->open(options);
      const auto expected = reference->open(options);
      for (int time = 0; time < 2; ++time) {
        const Pixels frame = moving_picture(size, time);
        const Tensor output = process(*actual, frame, {.ratio = ratio}).planar();
        const Tensor expected_output = process(*expected, frame, {.ratio = ratio}).planar();
        for (const std::string& name : names) {
          ASSERT_TRUE(is_close(actual->read(name), expected->read(name), tolerance)) << name;
        }
        ASSERT_TRUE(is_close(output, expected_output, tolerance));
      }
    }
  }

  static void expect_output_matches(Size size, const Look& look, PixelFormat in, PixelFormat out, float tolerance,
                                    Refiner refiner = Refiner::deep) {
    const auto output_of = [&](const std::string& name) {
      const auto engine = exact_engine(name, formula_model(Encoder::mobilenetv3), refiner);
      return process(*engine->open({.working = working_size(size, look.ratio)}), moving_picture(size, 0, in), look, out)
          .planar();
    };
    EXPECT_TRUE(is_close(output_of(GetParam()), output_of("reference"), tolerance));
  }
};

TEST_P(Kernels, MobileNetOnTinySizes) {
  expect_features_match(
      Encoder::mobilenetv3, false,
      {{{1, 1}, 1}, {{1, 1}, 0.5}, {{2, 3}, 1}, {{7, 1}, 0.9}, {{1, 19}, 1}, {{17, 16}, 0.99}, {{90, 50}, 0.05}});
}

// Long enough each way for several blocks, bands and strips at every level.
TEST_P(Kernels, MobileNetOnOddSizes) {
  expect_features_match(Encoder::mobilenetv3, false, {{{67, 45}, 1}, {{613, 35}, 0.55}, {{11, 401}, 0.83}});
}

TEST_P(Kernels, MobileNetInBf16) {
  expect_features_match(Encoder::mobilenetv3, true, {{{1, 1}, 1}, {{5, 3}, 0.7}, {{141, 53}, 0.7}});
}

TEST_P(Kernels, ResNet) { expect_features_match(Encoder::resnet50, false, {{{1, 1}, 1}, {{51, 23}, 0.7}}); }

TEST_P(Kernels, ResNetInBf16) { expect_features_match(Encoder::resnet50, true, {{{1, 1}, 1}, {{35, 18}, 1}}); }

TEST_P(Kernels, EveryPixelFormat) {
  using enum PixelFormat;
  for (const PixelFormat in : {rgb8, rgb16}) {
    // A value on the boundary may round either way.
    for (const auto& [out, step] : {std::pair{rgba8, 1.0F / 255}, {rgba16, 1.0F / 65535}, {rgba_f32, 0.0F}}) {
      expect_output_matches({53, 21}, {.ratio = 0.4}, in, out, kF32Tolerance + step);
    }
  }
}

TEST_P(Kernels, EveryPartOfALook) {
  for (const double ratio : {0.4, 1.0}) {
    // The fade multiplies alpha's error by its slope of 8.
    expect_output_matches({41, 23},
                          {.ratio = ratio, .gain = 1.7F, .keeps_opaque_colour = true, .keeps_registration = true},
                          PixelFormat::rgb8, PixelFormat::rgba_f32, 8 * kF32Tolerance);
  }
}

TEST_P(Kernels, FastGuidedFilter) {
  for (const Size size : {Size{1, 1}, Size{77, 31}}) {
    expect_output_matches(size, {.ratio = 0.5}, PixelFormat::rgb8, PixelFormat::rgba_f32, 2e-3F, Refiner::fast);
  }
}

TEST_P(Kernels, WidestFrame) {
  expect_output_matches({kMaxImageSide, 2}, {.ratio = 0.01}, PixelFormat::rgb8, PixelFormat::rgba_f32, kF32Tolerance);
}

INSTANTIATE_TEST_SUITE_P(Targets, Kernels, ::testing::ValuesIn(simd_targets()), name_of_case);

}  // namespace
}  // namespace stagekey::test
