#include "support/shared_data.h"

namespace stagekey::test {

std::filesystem::path shared_path(const std::filesystem::path& relative) {
  const char* folder = std::getenv("STAGEKEY_TEST_DATA");
  return std::filesystem::path(folder != nullptr ? folder : "../shared") / relative;
}

}  // namespace stagekey::test
