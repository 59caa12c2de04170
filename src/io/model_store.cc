#include "io/model_store.h"

#include <array>
#include <cstdlib>
#include <string_view>

#include "base/error.h"
#include "base/log.h"

namespace stagekey {
namespace {

struct Release {
  std::string_view name;
  int64_t bytes;
  const char* sha256;
};

constexpr std::string_view kReleaseFolder = "https://github.com/PeterL1n/RobustVideoMatting/releases/download/v1.0.0";

// The first is the default.
constexpr std::array<Release, 2> kReleases{{
    {"mobilenetv3", 15217721, "3c7c1d92033f7c38d6577c481d13a195d7d80a159b960f4f3119ac7b534cf4f8"},
    {"resnet50", 107905875, "c191a807251164c073dce5fa408e7a816070d539b882b2a3150330a9fec112ce"},
}};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::filesystem::path user_cache() {
  if (std::string cache = variable("XDG_CACHE_HOME"); !cache.empty()) return cache;
  if (const std::filesystem::path home = variable("HOME"); !home.empty()) return home / ".cache";
  fail("there is no folder to keep models in: set HOME or XDG_CACHE_HOME, or give --model FILE");
}

}  // namespace

ModelLocation locate_model(const std::string& name_or_file) {
  const std::string wanted = name_or_file.empty() ? variable("STAGEKEY_MODEL") : name_or_file;
  for (const Release& release : kReleases) {
    if (!wanted.empty() && wanted != release.name) continue;
    const std::string name = text("rvm_{}.pth", release.name);
    return {user_cache() / "stagekey" / "models" / name,
            RemoteFile{text("{}/{}", kReleaseFolder, name), release.bytes, release.sha256}};
  }
  return {.file = wanted};
}

std::filesystem::path fetch_model(const ModelLocation& location, const DownloadProgress& progress) {
  std::error_code unreadable;
  if (std::filesystem::exists(location.file, unreadable)) return location.file;
  if (!location.release) {
    fail("the model {} is not a file, and not one of the names mobilenetv3 and resnet50", location.file.string());
  }
  const RemoteFile& release = *location.release;
  note(text("downloading {} ({} MB, once)", location.file.filename().string(), (release.bytes + 500'000) / 1'000'000));
  try {
    download(release, location.file, progress);
  } catch (const DownloadError& error) {
    fail("cannot download the model ({}). Fetch {} and save it as {}, or give --model FILE", error.what(), release.url,
         location.file.string());
  }
  return location.file;
}

std::filesystem::path find_model(const std::string& name_or_file, const DownloadProgress& progress) {
  return fetch_model(locate_model(name_or_file), progress);
}

}  // namespace stagekey
