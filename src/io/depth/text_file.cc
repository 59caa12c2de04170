#include "io/depth/text_file.h"

#include <fstream>
#include <string_view>

#include "base/error.h"

namespace stagekey {

std::string read_text(const std::filesystem::path& path, size_t most_bytes) {
  std::ifstream file(path, std::ios::binary);
  if (!file || is_directory(path)) fail("cannot read the file {}", path.string());
  std::string content;
  for (char letter = 0; file.get(letter); content += letter) {
    if (content.size() == most_bytes)
      fail("{} is over the limit of {} bytes for such a file", path.string(), most_bytes);
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (content.starts_with(kByteOrderMark)) content.erase(0, kByteOrderMark.size());
  if (content.find('\0') != std::string::npos) fail("{} is not UTF-8 text", path.string());
  return content;
}

}  // namespace stagekey
