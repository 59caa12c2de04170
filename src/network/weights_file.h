#pragma once

#include <filesystem>

#include "network/model.h"

namespace stagekey {

// Reads a PyTorch state dictionary or a safetensors file, told apart by content. Nothing in the file is run.
TensorMap read_weights(const std::filesystem::path& file);

// Errors name the file, and the tensor or cause.
Model load_model(const std::filesystem::path& file);

}  // namespace stagekey
