#pragma once

#include <vector>

#include "network/network.h"
#include "network/tensor.h"

namespace stagekey {

// A convolution's numbers with its batch norm folded in.
struct FoldedConv {
  std::vector<float> weights;  // out x in x height x width
  std::vector<float> bias;
};

// The network with a set of weights that fits it.
struct Model {
  Encoder encoder = Encoder::mobilenetv3;
  Refiner refiner = Refiner::deep;  // `fast` when the weights have no Deep Guided Filter.
  Network network;
  TensorMap tensors;

  FoldedConv fold(const Conv& conv) const;
  // The numbers for Head::box: trained for the deep refiner, a plain mean for the fast one.
  FoldedConv guide_window() const;
};

// Tells the encoder and refiner from the tensors. Throws if one is missing, misshapen or not finite.
Model make_model(TensorMap tensors);

// Weights computed from the tensors' names, for tests and benchmarks that need no download.
TensorMap formula_weights(Encoder encoder);
Tensor formula_tensor(const std::string& name, const Shape& shape);

const char* encoder_name(Encoder encoder);

}  // namespace stagekey
