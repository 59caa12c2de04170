#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "io/read_options.h"

namespace stagekey {

// One file that FFmpeg reads, or standard input for "-", as upright progressive frames. With no `format`, they are
// rgb8 or rgb16 as the first frame's depth asks, and all have its size.
std::unique_ptr<Source> open_video(const std::filesystem::path& path, std::optional<PixelFormat> format,
                                   const ReadOptions& options);

}  // namespace stagekey
