#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace stagekey {

using Shape = std::vector<int64_t>;

// Dense and row-major.
struct Tensor {
  Shape shape;
  std::vector<float> values;
};

using TensorMap = std::map<std::string, Tensor>;

}  // namespace stagekey
