#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace stagekey {

// The bytes of standard input. An MP4 or MOV whose index comes last is first copied to a temporary file.
class StandardInput {
 public:
  explicit StandardInput(std::function<bool()> is_cancelled);

  // These give a negative errno on failure. A read gives 0 at the end.
  int64_t read(std::span<uint8_t> buffer);
  int64_t seek(int64_t offset, int whence) const;
  bool can_seek() const { return can_seek_; }

 private:
  void spool();

  std::function<bool()> is_cancelled_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> spool_{nullptr, nullptr};
  int descriptor_ = 0;
  bool can_seek_ = false;
  std::string head_;  // Read to tell the format, and not yet handed on.
};

}  // namespace stagekey
