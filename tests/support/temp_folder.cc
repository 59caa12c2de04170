#include "support/temp_folder.h"

#include <fstream>
#include <random>

namespace stagekey::test {

TempFolder::TempFolder() {
  do {
    path_ = std::filesystem::temp_directory_path() / ("stagekey-test-" + std::to_string(std::random_device{}()));
  } while (!std::filesystem::create_directory(path_));
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TempFolder::write(const std::filesystem::path& name, std::string_view bytes) const {
  std::ofstream(path_ / name, std::ios::binary) << bytes;
  return path_ / name;
}

std::string read_file(const std::filesystem::path& file) {
  std::string bytes(std::filesystem::file_size(file), ' ');
  std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

}  // namespace stagekey::test
