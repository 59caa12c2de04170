#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "network/tensor.h"

namespace stagekey {

struct Safetensors {
  TensorMap tensors;
  std::map<std::string, std::string> metadata;
};

// Converts F32, F16, BF16, F64, I64 and U8 tensors to float. Errors name the file.
Safetensors read_safetensors(const std::filesystem::path& file);

}  // namespace stagekey
