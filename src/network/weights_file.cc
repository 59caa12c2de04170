#include "network/weights_file.h"

#include <array>
#include <string_view>
#include <utility>

#include "network/safetensors.h"
#include "network/tensor_file.h"
#include "network/torch_archive.h"

namespace stagekey {
namespace {

enum class Container { torch_archive, safetensors };

Container find_container(const std::filesystem::path& file) {
  std::array<char, 9> bytes{};
  const auto count = open_tensor_file(file).read(bytes.data(), bytes.size()).gcount();
  const std::string_view start(bytes.data(), static_cast<size_t>(count));
  if (start.empty()) fail("the file is empty");
  if (start.starts_with("PK\3\4")) return Container::torch_archive;
  if (bytes.back() == '{') return Container::safetensors;
  if (start.starts_with("\x80\x02\x8a"))
    fail("it has the format of PyTorch before 1.6; save it again with a later one");
  fail("it is neither a PyTorch .pth file nor a .safetensors file");
}

}  // namespace

TensorMap read_weights(const std::filesystem::path& file) {
  const Container container = naming_file(file, [&] { return find_container(file); });
  return container == Container::torch_archive ? read_torch_archive(file) : read_safetensors(file).tensors;
}

Model load_model(const std::filesystem::path& file) {
  TensorMap tensors = read_weights(file);
  return naming_file(file, [&] { return make_model(std::move(tensors)); });
}

}  // namespace stagekey
