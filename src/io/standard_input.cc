#include "io/standard_input.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>
#include <vector>

#include "base/error.h"

namespace stagekey {

StandardInput::StandardInput(std::function<bool()> is_cancelled) : is_cancelled_(std::move(is_cancelled)) {
  if (isatty(descriptor_) != 0) fail<UsageError>("standard input is a terminal; pipe a video into it");
  can_seek_ = seek(0, SEEK_CUR) == 0;
  if (can_seek_) return;
  std::vector<uint8_t> head(256);
  std::span<uint8_t> rest = head;
  while (!rest.empty()) {
    const int64_t count = read(rest);
    if (count <= 0) break;
    rest = rest.subspan(count);
  }
  head_.assign(head.begin(), head.end() - std::ssize(rest));
  if (head_.find("ftyp") == 4 && head_.find("moov") == std::string::npos) spool();
}

void StandardInput::spool() {
  const auto give_up = [](int code) {
    fail("cannot copy standard input to a temporary file: {}", std::generic_category().message(code));
  };
  spool_ = {std::tmpfile(), [](std::FILE* file) { return std::fclose(file); }};
  if (!spool_) give_up(errno);
  std::vector<uint8_t> buffer(size_t{1} << 16);
  while (const int64_t count = read(buffer)) {
    if (count < 0) give_up(static_cast<int>(-count));
    if (std::fwrite(buffer.data(), count, 1, spool_.get()) != 1) give_up(errno);
  }
  if (std::fflush(spool_.get()) != 0) give_up(errno);
  descriptor_ = fileno(spool_.get());
  can_seek_ = seek(0, SEEK_SET) == 0;
}

int64_t StandardInput::read(std::span<uint8_t> buffer) {
  if (!head_.empty()) {
    const size_t count = std::min(buffer.size(), head_.size());
    std::copy_n(head_.begin(), count, buffer.begin());
    head_.erase(0, count);
    return static_cast<int64_t>(count);
  }
  constexpr int kPatienceMs = 100;
  while (!is_cancelled_ || !is_cancelled_()) {
    pollfd watch{.fd = descriptor_, .events = POLLIN};
    if (poll(&watch, 1, kPatienceMs) <= 0) continue;
    const ssize_t count = ::read(descriptor_, buffer.data(), buffer.size());
    if (count >= 0) return count;
    if (errno != EINTR && errno != EAGAIN) return -errno;
  }
  return -ECANCELED;
}

int64_t StandardInput::seek(int64_t offset, int whence) const {
  const off_t position = lseek(descriptor_, offset, whence);
  return position < 0 ? -errno : position;
}

}  // namespace stagekey
