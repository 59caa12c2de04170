#include "network/safetensors.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "network/tensor_file.h"

namespace stagekey {
namespace {

using nlohmann::json;

Element find_element(const std::string& tensor, const std::string& type) {
  using enum Element;
  static const std::map<std::string, Element> kElements{{"F32", f32}, {"F16", f16}, {"BF16", bf16},
                                                        {"F64", f64}, {"I64", i64}, {"U8", u8}};
  const auto found = kElements.find(type);
  if (found == kElements.end()) fail("the tensor {} has the unsupported type {}", tensor, type);
  return found->second;
}

std::vector<int64_t> integers(const std::string& tensor, const json& entry, const char* field) {
  const json& list = entry.at(field);
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), std::mem_fn(&json::is_number_integer))) {
    fail("the {} of the tensor {} is not a list of whole numbers", field, tensor);
  }
  return list.get<std::vector<int64_t>>();
}

class Reader {
 public:
  explicit Reader(const std::filesystem::path& file) : stream_(open_tensor_file(file)) {}

  Safetensors read() {
    try {
      Safetensors result;
      const json header = read_header();
      for (const auto& [name, entry] : header.get_ref<const json::object_t&>()) {
        if (name == "__metadata__") {
          if (!entry.is_null()) entry.get_to(result.metadata);
        } else {
          result.tensors[name] = read_tensor(name, entry);
        }
      }
      return result;
    } catch (const json::exception& error) {
      fail("its safetensors header is damaged ({})", error.what());
    }
  }

 private:
  void fill(std::span<char> bytes, const std::string& part) {
    if (!stream_.read(bytes.data(), std::ssize(bytes))) fail("the file is truncated: it ends inside {}", part);
  }

  json read_header() {
    uint64_t length = 0;
    fill({reinterpret_cast<char*>(&length), sizeof length}, "its header");
    if (length > kMaxIndexBytes) fail("its safetensors header is past the limit of {} bytes", kMaxIndexBytes);
    std::string header(length, ' ');
    fill(header, "its header");
    data_start_ = stream_.tellg();
    data_bytes_ = stream_.seekg(0, std::ios::end).tellg() - std::streampos(data_start_);
    return json::parse(header);
  }

  Tensor read_tensor(const std::string& name, const json& entry) {
    const Element element = find_element(name, entry.at("dtype").get<std::string>());
    Tensor tensor{.shape = integers(name, entry, "shape")};
    const size_t count = budget_.take(name, tensor.shape);
    const std::vector<int64_t> range = integers(name, entry, "data_offsets");
    if (range.size() != 2 || range[0] < 0 || range[1] < range[0] ||
        static_cast<size_t>(range[1] - range[0]) != count * element_bytes(element)) {
      fail("the bytes of the tensor {} do not match its shape and type", name);
    }
    if (range[1] > data_bytes_) fail("the file is truncated: it ends before the end of the tensor {}", name);
    stream_.seekg(data_start_ + range[0]);
    tensor.values = read_values(element, count, [&](std::span<char> bytes) { fill(bytes, name); });
    return tensor;
  }

  std::ifstream stream_;
  int64_t data_start_ = 0;
  int64_t data_bytes_ = 0;
  ValueBudget budget_;
};

}  // namespace

Safetensors read_safetensors(const std::filesystem::path& file) {
  return naming_file(file, [&] { return Reader(file).read(); });
}

}  // namespace stagekey
