#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "base/error.h"

namespace stagekey {

struct RemoteFile {
  std::string url;
  int64_t bytes = 0;
  std::string sha256;  // In lower-case hexadecimal.
};

// Counts bytes. It is also called while nothing arrives, and may throw to cancel.
using DownloadProgress = std::function<void(int64_t done, int64_t total)>;

// The message is the cause alone.
class DownloadError : public Error {
 public:
  using Error::Error;
};

// `destination` appears whole and checked, or not at all, however many processes download it at once.
void download(const RemoteFile& remote, const std::filesystem::path& destination, const DownloadProgress& progress);

}  // namespace stagekey
