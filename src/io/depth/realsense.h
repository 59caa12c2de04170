#pragma once

#include <filesystem>
#include <memory>

#include "io/read_options.h"

namespace rs2 {
class device;
}

namespace stagekey {

// A .bag recording, or a live camera: "realsense" or "realsense:SERIAL".
bool names_realsense(const std::filesystem::path& input);
std::unique_ptr<Source> open_realsense(const std::filesystem::path& input, const ReadOptions& options);

// Every colour frame, with the depth nearest in time registered to it. A recording waits for its reader; a live device
// drops its oldest frames instead.
std::unique_ptr<Source> open_realsense_device(const rs2::device& device, const ReadOptions& options);

}  // namespace stagekey
