#pragma once

#include <filesystem>
#include <string>

namespace stagekey {

// A whole UTF-8 file, without its byte-order mark. Throws if it is longer than `most_bytes`.
std::string read_text(const std::filesystem::path& path, size_t most_bytes);

}  // namespace stagekey
