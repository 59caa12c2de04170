#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "frame/tracking.h"

namespace stagekey {

// The clock of live samples, in seconds. Live frames must be stamped with it too.
inline double live_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct PacketCounts {
  int64_t samples = 0;
  int64_t bad = 0;      // Damaged, incomplete, or with no valid pose.
  int64_t ignored = 0;  // Duplicates, and those of other cameras.
};

// A tracker on the network or on this machine. Samples are stamped as they arrive.
class LiveTracker {
 public:
  virtual ~LiveTracker() = default;
  // Nothing if no sample came in time.
  virtual std::optional<TrackingSample> read(std::chrono::milliseconds timeout) = 0;
  virtual PacketCounts counts() const = 0;
  // As open_tracker takes it, with the port or serial number that is in use.
  virtual std::string address() const = 0;
};

// For senders that order or sign FreeD's fields in their own way: our X, Y, Z, pan, tilt and roll as 1 to 6, negative
// for a flip.
using FreedAxes = std::array<int, 6>;
constexpr FreedAxes kStandardFreedAxes{1, 2, 3, 4, 5, 6};
// From words such as "y,-x,z,pan,tilt,-roll".
FreedAxes parse_freed_axes(const std::string& words);

bool is_tracker_address(const std::string& words);

// freed://ADDRESS:PORT[/CAMERA], opentrackio://ADDRESS[:PORT][/SOURCE] or openvr://[SERIAL]. Port 0 takes a free one.
// With no camera, source or serial number, the first that is heard from is followed.
std::unique_ptr<LiveTracker> open_tracker(const std::string& address, const FreedAxes& axes = kStandardFreedAxes);

}  // namespace stagekey
