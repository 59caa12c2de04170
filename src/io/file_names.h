#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stagekey {

// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

bool is_image_name(const std::filesystem::path& path);

// A file name with a frame number in it, such as shot/%04d.png.
class NumberedPath {
 public:
  // Nothing unless the file's name holds %d or %0Nd.
  static std::optional<NumberedPath> parse(const std::filesystem::path& pattern);

  std::filesystem::path at(int64_t number) const;
  // The files that match, by number.
  std::map<int64_t, std::filesystem::path> existing() const;

 private:
  std::filesystem::path folder_;
  std::string before_;
  std::string after_;
  int digits_ = 1;
};

// The image sequence in a folder, in numerical order. Hidden, unfinished and other kinds of file are left out, and so
// are stray pictures beside a numbered sequence.
std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder);

// The last number in the file's name, or 0.
int64_t number_in(const std::filesystem::path& path);

}  // namespace stagekey
