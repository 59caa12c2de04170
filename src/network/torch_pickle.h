#pragma once

#include <map>
#include <string>
#include <string_view>

#include "network/tensor_file.h"

namespace stagekey {

// The run of elements in the archive's entry data/<key>.
struct TorchStorage {
  std::string key;
  Element element = Element::f32;
  int64_t count = 0;

  auto operator<=>(const TorchStorage&) const = default;
};

// Where a tensor's values are. The offset and strides count elements, and are not yet checked.
struct TorchView {
  TorchStorage storage;
  int64_t offset = 0;
  Shape shape;
  Shape strides;
};

// Reads the pickle of a state dictionary as data. It knows the opcodes and names that torch.save writes for one,
// calls nothing, and refuses the rest.
std::map<std::string, TorchView> parse_state_dict(std::string_view pickle);

}  // namespace stagekey
