// Every engine against outputs of the authors' implementation.
#include <algorithm>

#include "base/error.h"
#include "engine/harness.h"
#include "network/safetensors.h"
#include "network/weights_file.h"
#include "support/shared_data.h"

namespace stagekey::test {
namespace {

constexpr const char* kWeights = "weights/rvm_mobilenetv3_test.pth";
constexpr float kTolerance = 1e-4F;
// That file was made in double precision, and the filter divides by variances near zero.
constexpr float kFastFilterTolerance = 2e-3F;

Tensor channels_of(const Tensor& tensor, int64_t first, int64_t count) {
  const int64_t area = tensor.shape[1] * tensor.shape[2];
  const auto begin = tensor.values.begin() + first * area;
  return {{count, tensor.shape[1], tensor.shape[2]}, {begin, begin + count * area}};
}

void expect_golden(const Engine& engine, const std::string& file, float tolerance) {
  const Safetensors golden = read_safetensors(shared_path("golden/layers/" + file + ".safetensors"));
  const double ratio = std::stod(golden.metadata.at("downsample_ratio"));
  const Shape& shape = golden.tensors.at("0.input").shape;
  const Size size{static_cast<int>(shape[1]), static_cast<int>(shape[0])};
  const auto stream = engine.open({.working = working_size(size, ratio), .threads = 2, .keeps_features = true});
  size_t checked = 0;
  for (int frame = 0; frame < 3; ++frame) {
    const std::string prefix = text("{}.", frame);
    Pixels input(size, PixelFormat::rgb8);
    std::ranges::transform(golden.tensors.at(prefix + "input").values, input.bytes.begin(),
                           [](float value) { return static_cast<uint8_t>(value); });
    const Tensor rgba = process(*stream, input, {.ratio = ratio}).planar();
    const TensorMap outputs{{"foreground", channels_of(rgba, 0, 3)}, {"alpha", channels_of(rgba, 3, 1)}};
    for (const auto& [key, expected] : golden.tensors) {
      if (!key.starts_with(prefix)) continue;
      ++checked;
      const std::string name = key.substr(prefix.size());
      if (name == "input") continue;
      EXPECT_TRUE(is_close(outputs.contains(name) ? outputs.at(name) : stream->read(name), expected, tolerance)) << key;
    }
  }
  EXPECT_EQ(checked, golden.tensors.size());
}

class Golden : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    REQUIRE_SHARED("golden/layers");
    REQUIRE_SHARED(kWeights);
  }

  static std::shared_ptr<const Engine> trained(std::optional<Refiner> refiner = {}) {
    return exact_engine(GetParam(), load_model(shared_path(kWeights)), refiner);
  }
};

TEST_P(Golden, FormulaMobileNet) {
  expect_golden(*exact_engine(GetParam(), formula_model(Encoder::mobilenetv3)), "formula_mobilenetv3", kTolerance);
}

TEST_P(Golden, FormulaResNet) {
  expect_golden(*exact_engine(GetParam(), formula_model(Encoder::resnet50)), "formula_resnet50", kTolerance);
}

TEST_P(Golden, TrainedWithDeepFilter) { expect_golden(*trained(), "trained_mobilenetv3_ratio045", kTolerance); }

TEST_P(Golden, TrainedAtRatioOne) { expect_golden(*trained(), "trained_mobilenetv3_ratio1", kTolerance); }

TEST_P(Golden, TrainedWithFastFilter) {
  expect_golden(*trained(Refiner::fast), "trained_mobilenetv3_fast_filter", kFastFilterTolerance);
}

INSTANTIATE_TEST_SUITE_P(Engines, Golden, ::testing::ValuesIn(engine_names()), name_of_case);

}  // namespace
}  // namespace stagekey::test
