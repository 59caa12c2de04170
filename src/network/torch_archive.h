#pragma once

#include <filesystem>

#include "network/tensor.h"

namespace stagekey {

// Reads the ZIP archive that torch.save writes for a state dictionary. Errors name the file.
TensorMap read_torch_archive(const std::filesystem::path& file);

}  // namespace stagekey
