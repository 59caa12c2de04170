#pragma once

#include "io/tracking/live_tracker.h"

namespace stagekey {

// A VIVE tracker, through a SteamVR that is running. With no serial number, the only tracker that is connected.
// STAGEKEY_OPENVR names the library, if it is not where the system or Steam keeps it.
std::unique_ptr<LiveTracker> open_vive_tracker(const std::string& serial);

}  // namespace stagekey
