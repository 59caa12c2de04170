#include "io/download.h"

#include <curl/curl.h>
#include <openssl/evp.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <exception>
#include <fstream>
#include <memory>
#include <random>

namespace stagekey {
namespace {

namespace fs = std::filesystem;

constexpr long kConnectSeconds = 15;
constexpr long kStallSeconds = 60;
constexpr auto kAbandonedAfter = std::chrono::hours(1);

class Sha256 {
 public:
  Sha256() { EVP_DigestInit(context_.get(), EVP_sha256()); }

  void add(std::string_view bytes) { EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()); }

  std::string finish() {
    std::array<unsigned char, 32> digest{};
    EVP_DigestFinal(context_.get(), digest.data(), nullptr);
    std::string hex;
    for (const unsigned byte : digest) hex += text("{:02x}", byte);
    return hex;
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

// One download into one file.
class Transfer {
 public:
  Transfer(const RemoteFile& remote, const fs::path& file, const DownloadProgress& progress)
      : remote_(remote), progress_(progress), stream_(file, std::ios::binary) {
    check_stream();
  }

  void run() {
    const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> owner(curl_easy_init(), curl_easy_cleanup);
    CURL* curl = owner.get();
    std::array<char, CURL_ERROR_SIZE> cause{};
    curl_easy_setopt(curl, CURLOPT_URL, remote_.url.c_str());
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kStallSeconds);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause.data());
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, this);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    const CURLcode result = curl_easy_perform(curl);
    if (failure_) std::rethrow_exception(failure_);
    if (result != CURLE_OK) throw DownloadError(cause[0] != 0 ? cause.data() : curl_easy_strerror(result));
    stream_.close();
    check_stream();
    if (hash_.finish() != remote_.sha256) fail<DownloadError>("what arrived does not have the expected SHA-256");
    report();
  }

 private:
  void check_stream() const {
    if (!stream_) fail<DownloadError>("it cannot be written: {}", std::generic_category().message(errno));
  }

  void report() const {
    if (progress_) progress_(done_, remote_.bytes);
  }

  void add(std::string_view bytes) {
    done_ += std::ssize(bytes);
    if (done_ > remote_.bytes) fail<DownloadError>("the server sent more than the expected {} bytes", remote_.bytes);
    hash_.add(bytes);
    stream_ << bytes;
    check_stream();
  }

  // An exception must not pass through libcurl, so it waits in failure_.
  template <class Step>
  bool succeeds(const Step& step) {
    try {
      step();
    } catch (...) {
      failure_ = std::current_exception();
    }
    return !failure_;
  }

  static size_t on_bytes(char* bytes, size_t /*one*/, size_t count, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    return transfer.succeeds([&] { transfer.add({bytes, count}); }) ? count : CURL_WRITEFUNC_ERROR;
  }

  static int on_progress(void* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    auto& transfer = *static_cast<Transfer*>(self);
    return transfer.succeeds([&] { transfer.report(); }) ? 0 : 1;
  }

  const RemoteFile& remote_;
  const DownloadProgress& progress_;
  std::ofstream stream_;
  Sha256 hash_;
  int64_t done_ = 0;
  std::exception_ptr failure_;
};

// Clears up after downloads that were killed. A live one writes far more often than kAbandonedAfter.
void remove_abandoned(const fs::path& folder, const std::string& prefix) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.path().filename().string().starts_with(prefix)) continue;
    std::error_code gone;
    const fs::file_time_type written = entry.last_write_time(gone);
    if (!gone && written < fs::file_time_type::clock::now() - kAbandonedAfter) fs::remove(entry, gone);
  }
}

}  // namespace

void download(const RemoteFile& remote, const fs::path& destination, const DownloadProgress& progress) {
  const fs::path folder = fs::absolute(destination).parent_path();
  const std::string prefix = destination.filename().string() + ".part-";
  const fs::path part = folder / (prefix + std::to_string(std::random_device{}()));
  const auto remove_part = [](const fs::path* file) {
    std::error_code already_renamed;
    fs::remove(*file, already_renamed);
  };
  const std::unique_ptr<const fs::path, decltype(remove_part)> guard(&part, remove_part);
  try {
    fs::create_directories(folder);
    remove_abandoned(folder, prefix);
    Transfer(remote, part, progress).run();
    fs::rename(part, destination);
  } catch (const fs::filesystem_error& error) {
    fail<DownloadError>("it cannot be written: {}", error.code().message());
  }
}

}  // namespace stagekey
