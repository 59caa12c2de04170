#include "network/network.h"

#include <utility>

#include "base/error.h"
#include "base/overloaded.h"

namespace stagekey {
namespace {

using enum Activation;

constexpr float kMobileNetEpsilon = 1e-3F;
constexpr Normalisation kImageNet{{0.485F, 0.456F, 0.406F}, {0.229F, 0.224F, 0.225F}};

struct BlockRow {
  int kernel, expanded, out, squeezed;
  Activation activation;
  int stride, dilation;
  const char* feeds = nullptr;
};

constexpr std::array<BlockRow, 15> kMobileNetBlocks{{
    {3, 16, 16, 0, relu, 1, 1, "f2"},
    {3, 64, 24, 0, relu, 2, 1},
    {3, 72, 24, 0, relu, 1, 1, "f4"},
    {5, 72, 40, 24, relu, 2, 1},
    {5, 120, 40, 32, relu, 1, 1},
    {5, 120, 40, 32, relu, 1, 1, "f8"},
    {3, 240, 80, 0, hardswish, 2, 1},
    {3, 200, 80, 0, hardswish, 1, 1},
    {3, 184, 80, 0, hardswish, 1, 1},
    {3, 184, 80, 0, hardswish, 1, 1},
    {3, 480, 112, 120, hardswish, 1, 1},
    {3, 672, 112, 168, hardswish, 1, 1},
    {5, 672, 160, 168, hardswish, 1, 2},
    {5, 960, 160, 240, hardswish, 1, 2},
    {5, 960, 160, 240, hardswish, 1, 2},
}};

struct LayerRow {
  int blocks, width, stride, later_dilation;
  const char* feeds = nullptr;
};

constexpr std::array<LayerRow, 4> kResNetLayers{
    {{3, 64, 1, 1, "f4"}, {4, 128, 2, 1, "f8"}, {6, 256, 2, 1}, {3, 512, 1, 2, "f16"}}};

// A convolution at `index` of a sequence, with its batch norm next.
Conv normed(const std::string& sequence, int index, Conv conv) {
  conv.name = text("{}.{}", sequence, index);
  conv.norm = text("{}.{}", sequence, index + 1);
  return conv;
}

Conv mobilenet_conv(const std::string& sequence, Conv conv) {
  conv.epsilon = kMobileNetEpsilon;
  return normed(sequence, 0, std::move(conv));
}

Conv resnet_conv(const std::string& block, int index, Conv conv) {
  conv.name = text("{}.conv{}", block, index);
  conv.norm = text("{}.bn{}", block, index);
  conv.activation = relu;
  return conv;
}

Conv biased(std::string name, Conv conv) {
  conv.name = std::move(name);
  conv.has_bias = true;
  return conv;
}

class Builder {
 public:
  Network build(Encoder encoder) {
    for (int level = 0; level < kImageLevels; ++level) {
      network_.images.at(level) = add(level == 0 ? "small" : text("image{}", 1 << level), 3, level);
    }
    if (encoder == Encoder::mobilenetv3) {
      mobilenet();
      decoder({128, 80, 40, 32});
    } else {
      resnet();
      decoder({256, 128, 64, 32});
    }
    return std::move(network_);
  }

 private:
  int channels(FeatureId id) const { return network_.feature(id).channels; }
  int level(FeatureId id) const { return network_.feature(id).level; }

  FeatureId add(std::string name, int channel_count, int at_level) {
    network_.features.push_back({std::move(name), channel_count, at_level});
    return static_cast<FeatureId>(network_.features.size()) - 1;
  }

  // Names an encoder feature that the decoder reads.
  FeatureId feed(FeatureId id, const char* name) {
    if (name != nullptr) {
      network_.features.at(id).name = name;
      encoded_.at(level(id)) = id;
    }
    return id;
  }

  FeatureId convolve(FeatureId input, Conv conv, std::optional<FeatureId> shortcut = {},
                     std::optional<Normalisation> normalisation = {}) {
    conv.in = channels(input);
    const FeatureId output = add(conv.name, conv.out, level(input) + conv.stride - 1);
    network_.operations.emplace_back(Convolve{input, output, std::move(conv), shortcut, normalisation});
    return output;
  }

  FeatureId inverted_residual(FeatureId input, const std::string& name, const BlockRow& row) {
    int index = 0;
    const auto next_name = [&] { return text("{}.block.{}", name, index++); };
    const int wide = row.expanded;
    InvertedResidual block{.input = input, .output = add(name, row.out, level(input) + row.stride - 1)};
    if (wide != channels(input)) {
      block.expand = mobilenet_conv(next_name(), {.in = channels(input), .out = wide, .activation = row.activation});
    }
    block.depthwise = mobilenet_conv(next_name(), {.in = wide,
                                                   .out = wide,
                                                   .kernel = row.kernel,
                                                   .stride = row.stride,
                                                   .dilation = row.dilation,
                                                   .depthwise = true,
                                                   .activation = row.activation});
    if (row.squeezed > 0) {
      const std::string excite = next_name();
      block.excite = {biased(excite + ".fc1", {.in = wide, .out = row.squeezed, .activation = relu}),
                      biased(excite + ".fc2", {.in = row.squeezed, .out = wide, .activation = hardsigmoid})};
    }
    block.project = mobilenet_conv(next_name(), {.in = wide, .out = row.out});
    block.adds_input = row.stride == 1 && row.out == channels(input);
    network_.operations.emplace_back(block);
    return block.output;
  }

  void mobilenet() {
    int index = 0;
    const auto next_name = [&] { return text("backbone.features.{}", index++); };
    const Conv stem = mobilenet_conv(next_name(), {.out = 16, .kernel = 3, .stride = 2, .activation = hardswish});
    FeatureId x = convolve(network_.images[0], stem, {}, kImageNet);
    for (const BlockRow& row : kMobileNetBlocks) x = feed(inverted_residual(x, next_name(), row), row.feeds);
    feed(convolve(x, mobilenet_conv(next_name(), {.out = 960, .activation = hardswish})), "f16");
  }

  FeatureId bottleneck(FeatureId input, const std::string& name, int width, int stride, int dilation) {
    const int out = 4 * width;
    FeatureId x = convolve(input, resnet_conv(name, 1, {.out = width}));
    x = convolve(x, resnet_conv(name, 2, {.out = width, .kernel = 3, .stride = stride, .dilation = dilation}));
    const FeatureId shortcut = channels(input) == out
                                   ? input
                                   : convolve(input, normed(name + ".downsample", 0, {.out = out, .stride = stride}));
    return convolve(x, resnet_conv(name, 3, {.out = out}), shortcut);
  }

  void resnet() {
    const FeatureId stem =
        feed(convolve(network_.images[0], resnet_conv("backbone", 1, {.out = 64, .kernel = 7, .stride = 2})), "f2");
    FeatureId x = add("backbone.maxpool", channels(stem), level(stem) + 1);
    network_.operations.emplace_back(MaxPool{stem, x});
    int layer = 1;
    for (const LayerRow& row : kResNetLayers) {
      for (int block = 0; block < row.blocks; ++block) {
        x = bottleneck(x, text("backbone.layer{}.{}", layer, block), row.width, block == 0 ? row.stride : 1,
                       block == 0 ? 1 : row.later_dilation);
      }
      feed(x, row.feeds);
      ++layer;
    }
  }

  FeatureId gated_pooling(FeatureId input, int out) {
    const FeatureId output = add("aspp", out, level(input));
    network_.operations.emplace_back(
        GatedPooling{input, output, normed("aspp.aspp1", 0, {.in = channels(input), .out = out, .activation = relu}),
                     Conv{.name = "aspp.aspp2.1", .in = channels(input), .out = out, .activation = sigmoid}});
    return output;
  }

  FeatureId recur(FeatureId input) {
    const int width = channels(input);
    const std::string name = text("decoder.decode{}.gru", level(input));
    const FeatureId output = add(name, width, level(input));
    network_.operations.emplace_back(
        RecurrentStep{input, output, add(state_name(level(input)), width / 2, level(input)),
                      biased(name + ".ih.0", {.in = width, .out = width, .kernel = 3, .activation = sigmoid}),
                      biased(name + ".hh.0", {.in = width, .out = width / 2, .kernel = 3, .activation = tanh})});
    return output;
  }

  FeatureId merge(FeatureId coarse, const std::vector<FeatureId>& skips, int out) {
    int in = channels(coarse);
    for (const FeatureId skip : skips) in += channels(skip);
    const int fine_level = level(coarse) - 1;
    const std::string name = text("decoder.decode{}.conv", fine_level);
    const FeatureId output = add(name, out, fine_level);
    network_.operations.emplace_back(
        Merge{coarse, skips, output, normed(name, 0, {.in = in, .out = out, .kernel = 3, .activation = relu})});
    return output;
  }

  // `widths` are the channels at 1/16, 1/8, 1/4 and 1/2.
  void decoder(const std::array<int, 4>& widths) {
    constexpr int kHidden = 16;
    FeatureId x = recur(gated_pooling(encoded_[4], widths[0]));
    for (int at = 3; at >= 1; --at) x = recur(merge(x, {encoded_.at(at), network_.images.at(at)}, widths.at(4 - at)));
    x = merge(x, {network_.images[0]}, kHidden);
    x = convolve(x, normed("decoder.decode0.conv", 3, {.out = kHidden, .kernel = 3, .activation = relu}));
    network_.features.at(x).name = "hidden";
    network_.head = {.hidden = x,
                     .matte = biased("project_mat.conv", {.in = kHidden, .out = 4}),
                     .segmentation = biased("project_seg.conv", {.in = kHidden, .out = 1}),
                     .box = {.name = "refiner.box_filter", .in = 4, .out = 4, .kernel = 3, .depthwise = true},
                     .slope = {normed("refiner.conv", 0, {.in = 8 + kHidden, .out = kHidden, .activation = relu}),
                               normed("refiner.conv", 3, {.in = kHidden, .out = kHidden, .activation = relu}),
                               biased("refiner.conv.6", {.in = kHidden, .out = 4})}};
  }

  Network network_;
  std::array<FeatureId, 5> encoded_{};  // By level.
};

}  // namespace

std::string state_name(int level) { return text("state{}", 1 << level); }

Network describe_network(Encoder encoder) { return Builder().build(encoder); }

std::vector<Conv> convolutions(const Network& network, Refiner refiner) {
  std::vector<Conv> all;
  const Overloaded collect{
      [&](const Convolve& op) { all.push_back(op.conv); },
      [](const MaxPool&) {},
      [&](const InvertedResidual& op) {
        if (op.expand) all.push_back(*op.expand);
        all.push_back(op.depthwise);
        all.insert(all.end(), op.excite.begin(), op.excite.end());
        all.push_back(op.project);
      },
      [&](const GatedPooling& op) { all.insert(all.end(), {op.features, op.gate}); },
      [&](const Merge& op) { all.push_back(op.conv); },
      [&](const RecurrentStep& op) { all.insert(all.end(), {op.gates, op.candidate}); },
  };
  for (const Operation& operation : network.operations) std::visit(collect, operation);
  const Head& head = network.head;
  all.insert(all.end(), {head.matte, head.segmentation});
  if (refiner == Refiner::deep) all.insert(all.end(), {head.box, head.slope[0], head.slope[1], head.slope[2]});
  return all;
}

std::map<std::string, Shape> tensor_shapes(const Conv& conv) {
  std::map<std::string, Shape> shapes;
  shapes[conv.name + ".weight"] = {conv.out, conv.depthwise ? 1 : conv.in, conv.kernel, conv.kernel};
  if (conv.has_bias) shapes[conv.name + ".bias"] = {conv.out};
  if (!conv.norm.empty()) {
    for (const char* part : {".weight", ".bias", ".running_mean", ".running_var"})
      shapes[conv.norm + part] = {conv.out};
  }
  return shapes;
}

Size size_at_level(Size working, int level) {
  return {divide_up(working.width, 1 << level), divide_up(working.height, 1 << level)};
}

}  // namespace stagekey
