#include "io/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/error.h"

namespace stagekey {

namespace fs = std::filesystem;

fs::path partial_name(const fs::path& destination, int attempt) {
  const std::string mark = attempt == 1 ? ".partial" : text(".partial-{}", attempt);
  return destination.parent_path() / (destination.stem().string() + mark + destination.extension().string());
}

bool is_partial_name(const fs::path& path) { return path.stem().extension().string().starts_with(".partial"); }

bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return exists(symlink_status(path, ignored));
}

bool is_writable_folder(const fs::path& folder) { return access(folder.empty() ? "." : folder.c_str(), W_OK) == 0; }

void publish_file(const fs::path& partial, const fs::path& destination, bool overwrite) {
  std::error_code error;
  if (!overwrite) {
    // A link is made only if the name is free. A file system without links falls through to a look and a rename.
    create_hard_link(partial, destination, error);
    if (!error) {
      remove(partial, error);
      return;
    }
    if (is_taken(destination)) fail("{} appeared while the job ran, and is not replaced", destination.string());
  }
  rename(partial, destination, error);
  if (error) fail("cannot rename {} to {}: {}", partial.string(), destination.string(), error.message());
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  std::error_code ignored;  // Opening reports it.
  create_directories(path_.parent_path(), ignored);
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) error_ = errno;
  check();
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) cut(seek(0, SEEK_END));
}

bool OutputFile::write(std::span<const uint8_t> bytes) noexcept {
  while (error_ == 0 && !bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) bytes = bytes.subspan(count);
    if (count < 0 && errno != EINTR) error_ = errno;
  }
  return error_ == 0;
}

int64_t OutputFile::seek(int64_t offset, int whence) const noexcept { return lseek(descriptor_, offset, whence); }

void OutputFile::check() const {
  if (error_ != 0) fail("cannot write {}: {}", path_.string(), std::generic_category().message(error_));
}

void OutputFile::cut(int64_t size) noexcept {
  if (descriptor_ < 0) return;
  ::close(std::exchange(descriptor_, -1));
  std::error_code ignored;  // The failure that led here is the one to report.
  if (size == 0) {
    remove(path_, ignored);
  } else {
    resize_file(path_, size, ignored);
  }
}

void OutputFile::close() {
  check();
  // A network file system may report a full disk only now.
  if (::close(std::exchange(descriptor_, -1)) != 0) error_ = errno;
  check();
}

fs::path free_partial_name(const fs::path& destination) {
  int attempt = 1;
  while (is_taken(partial_name(destination, attempt))) ++attempt;
  return partial_name(destination, attempt);
}

void replace_file(const fs::path& path, std::string_view bytes, bool overwrite) {
  if (!overwrite && is_taken(path)) fail("{} exists; add --overwrite to replace it", path.string());
  const fs::path partial = free_partial_name(path);
  write_new_file(partial, bytes);
  publish_file(partial, path, overwrite);
}

void write_new_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  if (!file.write({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()})) file.cut(0);
  file.close();
}

}  // namespace stagekey
