#include "io/file_names.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "io/output_file.h"

namespace stagekey {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDigits = "0123456789";

// The name with each run of digits replaced by `change(digits)`.
template <class Change>
std::string change_numbers(std::string_view name, const Change& change) {
  std::string result;
  while (!name.empty()) {
    const size_t digits = std::min(name.find_first_not_of(kDigits), name.size());
    result += digits == 0 ? std::string(1, name.front()) : change(name.substr(0, digits));
    name.remove_prefix(std::max<size_t>(digits, 1));
  }
  return result;
}

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder, error)) {
    if (!entry.is_directory()) files.push_back(folder / entry.path().filename());
  }
  if (error && error != std::errc::no_such_file_or_directory)
    fail("cannot list {}: {}", folder.string(), error.message());
  return files;
}

}  // namespace

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

bool is_image_name(const fs::path& path) {
  static constexpr auto kExtensions =
      std::to_array<std::string_view>({".png", ".jpg", ".jpeg", ".exr", ".tif", ".tiff", ".dpx", ".bmp", ".tga",
                                       ".webp", ".pgm", ".ppm", ".jxl", ".avif", ".jp2"});
  return std::ranges::find(kExtensions, extension_of(path)) != kExtensions.end();
}

std::optional<NumberedPath> NumberedPath::parse(const fs::path& pattern) {
  const std::string name = pattern.filename().string();
  for (size_t sign = name.find('%'); sign != std::string::npos; sign = name.find('%', sign + 1)) {
    // One digit of width only, so that "50%20done" stays a name.
    const bool is_padded = name.compare(sign, 2, "%0") == 0 && name.find_first_of(kDigits, sign + 2) == sign + 2;
    const size_t letter = sign + (is_padded ? 3 : 1);
    if (letter >= name.size() || name[letter] != 'd') continue;
    NumberedPath path;
    path.folder_ = pattern.parent_path();
    path.before_ = name.substr(0, sign);
    path.after_ = name.substr(letter + 1);
    path.digits_ = is_padded ? std::max(1, name[sign + 2] - '0') : 1;
    return path;
  }
  return std::nullopt;
}

fs::path NumberedPath::at(int64_t number) const {
  return folder_ / text("{}{:0{}}{}", before_, number, digits_, after_);
}

std::map<int64_t, fs::path> NumberedPath::existing() const {
  std::map<int64_t, fs::path> files;
  for (fs::path& file : files_in(folder_)) {
    const std::string name = file.filename().string();
    int64_t number = 0;
    std::from_chars(name.data() + std::min(before_.size(), name.size()), name.data() + name.size(), number);
    if (file == at(number)) files.emplace(number, std::move(file));
  }
  return files;
}

std::vector<fs::path> list_images(const fs::path& folder) {
  std::map<std::string, fs::path> images;  // By name, with the numbers padded.
  std::map<std::string, size_t> family_sizes;
  const auto family_of = [](const fs::path& path) {
    return change_numbers(path.stem().string(), [](std::string_view) { return std::string("/"); }) + extension_of(path);
  };
  for (const fs::path& file : files_in(folder)) {
    const std::string name = file.filename().string();
    if (!is_image_name(file) || name.starts_with('.') || is_partial_name(file)) continue;
    images.emplace(change_numbers(name, [](std::string_view digits) { return text("{:0>24}", digits); }) + "/" + name,
                   file);
    ++family_sizes[family_of(file)];
  }
  std::vector<fs::path> sequence;
  if (images.empty()) return sequence;
  const auto& [family, size] =
      *std::ranges::max_element(family_sizes, {}, [](const auto& entry) { return entry.second; });
  for (const auto& [key, file] : images) {
    if (size == 1 || family_of(file) == family) sequence.push_back(file);
  }
  if (sequence.size() < images.size()) {
    warn(text("{}: reading the sequence that starts with {}, and leaving out {} of the {} pictures", folder.string(),
              sequence.front().filename().string(), images.size() - sequence.size(), images.size()));
  }
  return sequence;
}

int64_t number_in(const fs::path& path) {
  const std::string stem = path.stem().string();
  const size_t last = stem.find_last_of(kDigits);
  if (last == std::string::npos) return 0;
  int32_t number = 0;  // Anything longer is a date or a clock, not a frame number.
  std::from_chars(stem.data() + (stem.find_last_not_of(kDigits, last) + 1), stem.data() + last + 1, number);
  return number;
}

}  // namespace stagekey
