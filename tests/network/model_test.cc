#include "network/model.h"

#include <algorithm>
#include <fstream>
#include <limits>

#include "support/errors.h"
#include "support/shared_data.h"

namespace stagekey {
namespace {

std::map<std::string, Shape> described_shapes(Encoder encoder) {
  std::map<std::string, Shape> shapes;
  for (const Conv& conv : convolutions(describe_network(encoder), Refiner::deep)) shapes.merge(tensor_shapes(conv));
  return shapes;
}

// Rows are a name and a shape such as 16x3x3x3.
std::map<std::string, Shape> listed_shapes(const std::filesystem::path& table) {
  std::map<std::string, Shape> shapes;
  std::ifstream stream(table);
  std::string name;
  std::getline(stream, name);
  while (stream >> name) {
    do stream >> shapes[name].emplace_back();
    while (stream.get() == 'x');
  }
  return shapes;
}

TEST(Description, HasThePublishedTensors) {
  for (const Encoder encoder : {Encoder::mobilenetv3, Encoder::resnet50}) {
    const std::string table = text("specs/tensors-{}.tsv", encoder_name(encoder));
    REQUIRE_SHARED(table);
    EXPECT_EQ(described_shapes(encoder), listed_shapes(test::shared_path(table)));
  }
}

TEST(FormulaWeights, StartWithTheDocumentedValues) {
  const std::vector<float> values = formula_tensor("backbone.features.0.0.weight", {16, 3, 3, 3}).values;
  EXPECT_NEAR(values[0], 0.00670495, 3e-8);
  EXPECT_NEAR(values[1], 0.40381619, 3e-8);
  EXPECT_NEAR(values[2], 0.19341065, 3e-8);
}

TEST(FormulaWeights, SpanTheRangeOfTheirRule) {
  const auto expect_range = [](const std::string& name, double least, double most) {
    const auto [low, high] = std::ranges::minmax(formula_tensor(name, {10'000}).values);
    EXPECT_NEAR(low, least, 1e-3) << name;
    EXPECT_NEAR(high, most, 1e-3) << name;
  };
  expect_range("refiner.box_filter.weight", 0.5 / 9, 1.5 / 9);
  expect_range("backbone.layer1.0.bn3.weight", 0.1875, 0.3125);
  expect_range("backbone.bn1.weight", 0.75, 1.25);
  expect_range("backbone.bn1.running_var", 0.75, 1.25);
  expect_range("backbone.bn1.bias", -0.1, 0.1);
  EXPECT_NEAR(formula_tensor("project_mat.conv.bias", {4}).values[3], 0.5, 0.1);
}

TEST(MakeModel, TellsTheEncoderAndRefiner) {
  EXPECT_EQ(make_model(formula_weights(Encoder::resnet50)).encoder, Encoder::resnet50);
  TensorMap tensors = formula_weights(Encoder::mobilenetv3);
  const Model model = make_model(tensors);
  EXPECT_EQ(model.encoder, Encoder::mobilenetv3);
  EXPECT_EQ(model.refiner, Refiner::deep);
  std::erase_if(tensors, [](const auto& entry) { return entry.first.starts_with("refiner."); });
  EXPECT_EQ(make_model(tensors).refiner, Refiner::fast);
}

TEST(MakeModel, ErrorsNameTheTensor) {
  const std::string name = "aspp.aspp1.1.running_var";
  TensorMap tensors = formula_weights(Encoder::mobilenetv3);
  tensors[name].values[5] = -1;
  EXPECT_ERROR(make_model(tensors), name + " holds a negative variance");
  tensors[name].values[5] = std::numeric_limits<float>::infinity();
  EXPECT_ERROR(make_model(tensors), name + " holds a value that is not a finite number");
  tensors[name] = formula_tensor(name, {64, 2});
  EXPECT_ERROR(make_model(tensors), name + " is 64x2, but must be 128");
  tensors.erase(name);
  EXPECT_ERROR(make_model(tensors), name + " is missing");
  EXPECT_ERROR(make_model({{"fc.weight", {{1}, {1}}}}), "not Robust Video Matting weights");
}

TEST(Model, FoldsBatchNormIntoTheConvolution) {
  const Model model{.tensors = {{"conv.weight", {{1, 2, 1, 1}, {1, -2}}},
                                {"conv.bias", {{1}, {7}}},
                                {"norm.weight", {{1}, {6}}},
                                {"norm.bias", {{1}, {1}}},
                                {"norm.running_mean", {{1}, {5}}},
                                {"norm.running_var", {{1}, {3}}}}};
  const FoldedConv folded =
      model.fold({.name = "conv", .in = 2, .out = 1, .has_bias = true, .norm = "norm", .epsilon = 1});
  EXPECT_THAT(folded.weights, ::testing::ElementsAre(3, -6));
  EXPECT_THAT(folded.bias, ::testing::ElementsAre(7));
}

}  // namespace
}  // namespace stagekey
