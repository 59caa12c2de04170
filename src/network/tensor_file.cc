#include "network/tensor_file.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <system_error>

namespace stagekey {
namespace {

static_assert(std::endian::native == std::endian::little, "weights files are little-endian");

using Fill = std::function<void(std::span<char>)>;

float from_half(uint16_t bits) {
  constexpr uint32_t kInfinity = 0x7c00;
  const uint32_t magnitude = bits & 0x7fffU;
  // With the fields moved into place, one multiplication corrects the exponent's bias and handles subnormals.
  const float value = magnitude < kInfinity ? std::bit_cast<float>(magnitude << 13) * 0x1p112F
                                            : std::bit_cast<float>(magnitude << 13 | 0x7f800000U);
  return (bits & 0x8000U) != 0 ? -value : value;
}

template <class Stored>
std::vector<Stored> read_stored(size_t count, const Fill& fill) {
  std::vector<Stored> stored(count);
  if (count > 0) fill({reinterpret_cast<char*>(stored.data()), count * sizeof(Stored)});
  return stored;
}

template <class Stored, class Convert>
std::vector<float> read_converted(size_t count, const Fill& fill, Convert convert) {
  std::vector<float> values(count);
  std::ranges::transform(read_stored<Stored>(count, fill), values.begin(), convert);
  return values;
}

}  // namespace

size_t element_bytes(Element element) {
  using enum Element;
  if (element == u8) return 1;
  if (element == f16 || element == bf16) return 2;
  return element == f32 ? 4 : 8;
}

size_t ValueBudget::take(const std::string& tensor, const Shape& shape) {
  if (shape.size() > kMaxDimensions) fail("the tensor {} has more than {} dimensions", tensor, kMaxDimensions);
  int64_t count = 1;
  for (const int64_t side : shape) {
    if (side < 0) fail("the tensor {} has a negative size", tensor);
    if (side > kMaxValues || count * side > left_) {
      fail("the tensor {} takes the file past the limit of {} values", tensor, kMaxValues);
    }
    count *= side;
  }
  left_ -= count;
  return static_cast<size_t>(count);
}

std::vector<float> read_values(Element element, size_t count, const Fill& fill) {
  const auto cast = [](auto value) { return static_cast<float>(value); };
  switch (element) {
    case Element::f16:
      return read_converted<uint16_t>(count, fill, from_half);
    case Element::bf16:
      return read_converted<uint16_t>(count, fill, [](uint32_t bits) { return std::bit_cast<float>(bits << 16); });
    case Element::f64:
      return read_converted<double>(count, fill, cast);
    case Element::i64:
      return read_converted<int64_t>(count, fill, cast);
    case Element::u8:
      return read_converted<uint8_t>(count, fill, cast);
    case Element::f32:
      break;
  }
  return read_stored<float>(count, fill);
}

std::ifstream open_tensor_file(const std::filesystem::path& file) {
  std::error_code error;
  const bool regular = std::filesystem::is_regular_file(file, error);
  if (!regular) fail("{}", error ? error.message() : "it is not a file");
  std::ifstream stream(file, std::ios::binary);
  if (!stream) fail("{}", std::generic_category().message(errno));
  return stream;
}

}  // namespace stagekey
