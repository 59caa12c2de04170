#pragma once

#include "io/tracking/packet_decoder.h"

namespace stagekey {

// FreeD's D1 packet.
class FreedDecoder : public PacketDecoder {
 public:
  FreedDecoder(std::optional<int> camera, const FreedAxes& axes) : PacketDecoder(camera), axes_(axes) {}
  std::optional<TrackingSample> decode(std::span<const uint8_t> packet, uint64_t sender) override;

 private:
  FreedAxes axes_;
};

}  // namespace stagekey
