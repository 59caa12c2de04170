#include "network/model.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"

namespace stagekey {
namespace {

std::string shape_text(const Shape& shape) {
  std::string joined;
  for (const int64_t side : shape) joined += (joined.empty() ? "" : "x") + std::to_string(side);
  return joined.empty() ? "a scalar" : joined;
}

Encoder find_encoder(const TensorMap& tensors) {
  const auto has_prefix = [&](const std::string& prefix) {
    const auto next = tensors.lower_bound(prefix);
    return next != tensors.end() && next->first.starts_with(prefix);
  };
  if (has_prefix("backbone.features.")) return Encoder::mobilenetv3;
  if (has_prefix("backbone.layer")) return Encoder::resnet50;
  fail("these are not Robust Video Matting weights: no tensor is named backbone.features.* or backbone.layer*");
}

void check_tensor(const TensorMap& tensors, const std::string& name, const Shape& shape) {
  const auto found = tensors.find(name);
  if (found == tensors.end()) fail("the tensor {} is missing", name);
  const Tensor& tensor = found->second;
  if (tensor.shape != shape) {
    fail("the tensor {} is {}, but must be {}", name, shape_text(tensor.shape), shape_text(shape));
  }
  if (!std::ranges::all_of(tensor.values, [](float value) { return std::isfinite(value); })) {
    fail("the tensor {} holds a value that is not a finite number", name);
  }
  if (name.ends_with(".running_var") && std::ranges::min(tensor.values) < 0) {
    fail("the tensor {} holds a negative variance", name);
  }
}

}  // namespace

FoldedConv Model::fold(const Conv& conv) const {
  const auto values = [&](const std::string& name) -> const std::vector<float>& { return tensors.at(name).values; };
  FoldedConv folded{values(conv.name + ".weight"),
                    conv.has_bias ? values(conv.name + ".bias") : std::vector<float>(conv.out)};
  if (conv.norm.empty()) return folded;
  const auto& gain = values(conv.norm + ".weight");
  const auto& shift = values(conv.norm + ".bias");
  const auto& mean = values(conv.norm + ".running_mean");
  const auto& variance = values(conv.norm + ".running_var");
  const size_t per_output = folded.weights.size() / folded.bias.size();
  for (size_t out = 0; out < folded.bias.size(); ++out) {
    const float scale = gain[out] / std::sqrt(variance[out] + conv.epsilon);
    for (size_t i = 0; i < per_output; ++i) folded.weights[out * per_output + i] *= scale;
    folded.bias[out] = shift[out] + (folded.bias[out] - mean[out]) * scale;
  }
  return folded;
}

FoldedConv Model::guide_window() const {
  const Conv& box = network.head.box;
  if (refiner == Refiner::deep) return fold(box);
  const int taps = box.kernel * box.kernel;
  return {std::vector<float>(static_cast<size_t>(box.out) * taps, 1.0F / static_cast<float>(taps)),
          std::vector<float>(box.out)};
}

Model make_model(TensorMap tensors) {
  const Encoder encoder = find_encoder(tensors);
  const bool deep = std::ranges::any_of(tensors, [](const auto& entry) { return entry.first.starts_with("refiner."); });
  Model model{encoder, deep ? Refiner::deep : Refiner::fast, describe_network(encoder), std::move(tensors)};
  for (const Conv& conv : convolutions(model.network, model.refiner)) {
    for (const auto& [name, shape] : tensor_shapes(conv)) check_tensor(model.tensors, name, shape);
  }
  return model;
}

const char* encoder_name(Encoder encoder) { return encoder == Encoder::mobilenetv3 ? "mobilenetv3" : "resnet50"; }

}  // namespace stagekey
