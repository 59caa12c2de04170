#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace stagekey {

// What an output is called until it is finished: clip.partial.mov, and on later attempts clip.partial-2.mov.
std::filesystem::path partial_name(const std::filesystem::path& destination, int attempt);
// The first of those that is not taken.
std::filesystem::path free_partial_name(const std::filesystem::path& destination);
bool is_partial_name(const std::filesystem::path& path);

// Whether anything at all, even a broken link, has this name.
bool is_taken(const std::filesystem::path& path);

bool is_writable_folder(const std::filesystem::path& folder);

// Renames a finished file. Without `overwrite` it fails if the destination exists, however lately that appeared.
void publish_file(const std::filesystem::path& partial, const std::filesystem::path& destination, bool overwrite);

// A file that did not exist before. Its folder is made if need be. It is removed again if it ends up empty.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // After one failure every write fails, so that what was written stays as it was.
  bool write(std::span<const uint8_t> bytes) noexcept;
  int64_t seek(int64_t offset, int whence) const noexcept;
  // Throws if a write has failed.
  void check() const;
  // Ends the file early, dropping what comes after `size`.
  void cut(int64_t size) noexcept;
  void close();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
  int error_ = 0;
};

// The whole file, or none of it.
void write_new_file(const std::filesystem::path& path, std::string_view bytes);

// The same, by way of a partial name, so that a file that is there is lost only to a whole new one.
void replace_file(const std::filesystem::path& path, std::string_view bytes, bool overwrite);

}  // namespace stagekey
