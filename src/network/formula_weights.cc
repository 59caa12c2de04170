#include <zlib.h>

#include <cmath>
#include <functional>
#include <numeric>

#include "network/model.h"

namespace stagekey {
namespace {

// A hash of `x`, spread evenly over -1 to 1.
double uniform(uint32_t x) {
  x ^= x >> 16;
  x *= 0x7feb352dU;
  x ^= x >> 15;
  x *= 0x846ca68bU;
  x ^= x >> 16;
  return (x >> 8) / static_cast<double>(1 << 23) - 1;
}

struct Range {
  double centre;
  double spread;
};

Range range_of(const std::string& name, const Shape& shape) {
  if (name == "refiner.box_filter.weight") return {1.0 / 9, 0.5 / 9};
  if (shape.size() == 4) return {0, std::sqrt(4.5 / static_cast<double>(shape[1] * shape[2] * shape[3]))};
  if (name.ends_with("bn3.weight")) return {0.25, 0.0625};
  if (name.ends_with("running_var") || name.ends_with(".weight")) return {1, 0.25};
  return {0, 0.1};
}

}  // namespace

Tensor formula_tensor(const std::string& name, const Shape& shape) {
  auto counter = static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(name.data()), name.size()));
  const Range range = range_of(name, shape);
  Tensor tensor{shape, std::vector<float>(std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies{}))};
  for (float& value : tensor.values) value = static_cast<float>(range.centre + range.spread * uniform(counter++));
  // Centres alpha, so that clamping does not hide the result.
  if (name == "project_mat.conv.bias") tensor.values.back() += 0.5F;
  return tensor;
}

TensorMap formula_weights(Encoder encoder) {
  TensorMap tensors;
  for (const Conv& conv : convolutions(describe_network(encoder), Refiner::deep)) {
    for (const auto& [name, shape] : tensor_shapes(conv)) tensors[name] = formula_tensor(name, shape);
  }
  return tensors;
}

}  // namespace stagekey
