#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "io/tracking/live_tracker.h"

namespace stagekey {

// One protocol's datagrams to samples, with no time. It never throws: what it cannot use, it counts.
class PacketDecoder {
 public:
  // Only the camera with this number is followed, or else the first that is heard from.
  explicit PacketDecoder(std::optional<int> camera) : camera_(camera) {}
  virtual ~PacketDecoder() = default;

  // `sender` tells apart the senders that share a port.
  virtual std::optional<TrackingSample> decode(std::span<const uint8_t> packet, uint64_t sender) = 0;

  PacketCounts counts;

 protected:
  bool follows(int camera) {
    if (!camera_) camera_ = camera;
    counts.ignored += camera != camera_;
    return camera == camera_;
  }

  static uint32_t big_endian(std::span<const uint8_t> bytes) {
    uint32_t value = 0;
    for (const uint8_t byte : bytes) value = value << 8 | byte;
    return value;
  }

 private:
  std::optional<int> camera_;
};

}  // namespace stagekey
