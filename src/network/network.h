// The one description of the matting network, as large operations. Engines interpret it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/size.h"
#include "network/tensor.h"

namespace stagekey {

enum class Encoder { mobilenetv3, resnet50 };
enum class Refiner { deep, fast };
enum class Activation { none, relu, hardswish, hardsigmoid, sigmoid, tanh };

// A zero-padded convolution, then batch norm if it has one, then the activation.
struct Conv {
  std::string name;  // Its tensors are <name>.weight and <name>.bias.
  int in = 0;
  int out = 0;
  int kernel = 1;
  int stride = 1;
  int dilation = 1;
  bool depthwise = false;
  bool has_bias = false;
  std::string norm;  // The batch norm's name, or empty.
  float epsilon = 1e-5F;
  Activation activation = Activation::none;

  int padding() const { return kernel / 2 * dilation; }
};

// An index into Network::features.
using FeatureId = int;

struct Feature {
  std::string name;
  int channels = 0;
  int level = 0;  // How many times the working size is halved, rounding up.
};

// (x - mean) / deviation for R, G and B. Padding comes after it.
struct Normalisation {
  std::array<float, 3> mean;
  std::array<float, 3> deviation;
};

// activation(conv(input) + shortcut)
struct Convolve {
  FeatureId input = 0;
  FeatureId output = 0;
  Conv conv;
  std::optional<FeatureId> shortcut;
  std::optional<Normalisation> normalisation;
};

// 3 x 3 with stride 2.
struct MaxPool {
  FeatureId input = 0;
  FeatureId output = 0;
};

struct InvertedResidual {
  FeatureId input = 0;
  FeatureId output = 0;
  std::optional<Conv> expand;
  Conv depthwise;
  std::vector<Conv> excite;  // From the frame's mean to a scale for each channel, or empty.
  Conv project;
  bool adds_input = false;
};

// LR-ASPP: features(input) * gate(frame mean of input)
struct GatedPooling {
  FeatureId input = 0;
  FeatureId output = 0;
  Conv features;
  Conv gate;
};

// conv(concatenate(coarse enlarged by 2 and cropped, skips...))
struct Merge {
  FeatureId coarse = 0;
  std::vector<FeatureId> skips;
  FeatureId output = 0;
  Conv conv;
};

// Keeps the first half of the channels, and replaces the second by a ConvGRU's new state.
struct RecurrentStep {
  FeatureId input = 0;
  FeatureId output = 0;
  FeatureId state = 0;
  Conv gates;  // Reset, then update.
  Conv candidate;
};

using Operation = std::variant<Convolve, MaxPool, InvertedResidual, GatedPooling, Merge, RecurrentStep>;

// From the decoder's last feature to output pixels.
struct Head {
  FeatureId hidden = 0;
  Conv matte;                 // Three channels of foreground residual, then alpha.
  Conv segmentation;          // Only training uses it.
  Conv box;                   // The Deep Guided Filter's trained window.
  std::array<Conv, 3> slope;  // The Deep Guided Filter's A, from (covariance, variance, hidden).
};

constexpr int kImageLevels = 4;
constexpr float kFastFilterEpsilon = 1e-5F;

struct Network {
  std::vector<Feature> features;
  std::array<FeatureId, kImageLevels> images{};  // The working image, then its 2 x 2 averages.
  std::vector<Operation> operations;
  Head head;

  const Feature& feature(FeatureId id) const { return features.at(static_cast<size_t>(id)); }
};

// There is a recurrent state at each level from 1 to this.
constexpr int kStateLevels = 4;
std::string state_name(int level);

Network describe_network(Encoder encoder);

// Every convolution that a weights file with this refiner holds.
std::vector<Conv> convolutions(const Network& network, Refiner refiner);

// The tensors that a weights file holds for `conv`.
std::map<std::string, Shape> tensor_shapes(const Conv& conv);

Size size_at_level(Size working, int level);

}  // namespace stagekey
