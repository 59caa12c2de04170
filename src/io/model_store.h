#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "io/download.h"

namespace stagekey {

struct ModelLocation {
  std::filesystem::path file;         // It may not exist yet.
  std::optional<RemoteFile> release;  // Where a model that was asked for by name comes from.
};

// Where a model is or would be, without touching the disk or the network. `name_or_file` is "mobilenetv3",
// "resnet50" or a file. When it is empty, STAGEKEY_MODEL stands in, and then "mobilenetv3".
ModelLocation locate_model(const std::string& name_or_file);

// The model's file, downloaded first if it is a release that is not yet there. `progress` may be empty.
std::filesystem::path fetch_model(const ModelLocation& location, const DownloadProgress& progress);

// locate_model, then fetch_model.
std::filesystem::path find_model(const std::string& name_or_file, const DownloadProgress& progress);

}  // namespace stagekey
