// What the readers of the two weights formats share.
#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "network/tensor.h"

namespace stagekey {

// Limits on one file. The largest published model has 27 million values, in 400 tensors with a 60 KB index.
constexpr int64_t kMaxValues = int64_t{1} << 27;
constexpr size_t kMaxIndexBytes = size_t{4} << 20;
constexpr size_t kMaxDimensions = 8;

enum class Element { f32, f16, bf16, f64, i64, u8 };

size_t element_bytes(Element element);

// Counts the values that a file asks for, so that it is refused before any memory is taken for them.
class ValueBudget {
 public:
  // Returns how many values `shape` has.
  size_t take(const std::string& tensor, const Shape& shape);

 private:
  int64_t left_ = kMaxValues;
};

// Has `fill` supply `count` little-endian elements, and converts them to float.
std::vector<float> read_values(Element element, size_t count, const std::function<void(std::span<char>)>& fill);

std::ifstream open_tensor_file(const std::filesystem::path& file);

// Runs `read`, and puts the file's name before the message of its error.
template <class Read>
auto naming_file(const std::filesystem::path& file, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    fail("cannot load {}: {}", file.string(), error.what());
  }
}

}  // namespace stagekey
