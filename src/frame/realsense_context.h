#pragma once

// For the folders that link librealsense. The frame library itself does not.

#include <librealsense2/rs.hpp>

namespace stagekey {

// Call it before making any librealsense device. The library's last context takes up to two seconds to end, waiting for
// the thread that watches USB, so one is kept for the life of the process.
inline void keep_realsense_running() {
  [[maybe_unused]] static const rs2::context* volatile context = new rs2::context();
}

}  // namespace stagekey
