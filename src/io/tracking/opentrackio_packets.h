#pragma once

#include <deque>
#include <map>
#include <vector>

#include "io/tracking/opentrackio.h"
#include "io/tracking/packet_decoder.h"

namespace stagekey {

// OpenTrackIO's datagrams. The segments of a sample may come in any order.
class OpenTrackDecoder : public PacketDecoder {
 public:
  using PacketDecoder::PacketDecoder;
  std::optional<TrackingSample> decode(std::span<const uint8_t> packet, uint64_t sender) override;

 private:
  struct Segment {
    uint32_t offset = 0;
    bool is_last = false;
    std::vector<uint8_t> bytes;
  };
  struct Sender {
    std::deque<uint32_t> recent;          // Sequence numbers with their checksums.
    std::map<uint16_t, Segment> waiting;  // By sequence number.
    OpenTrackReader reader;
  };

  std::optional<std::vector<uint8_t>> assemble(Sender& sender, uint16_t sequence);
  std::optional<TrackingSample> read(Sender& sender, std::span<const uint8_t> payload, bool is_cbor);

  std::map<uint64_t, Sender> senders_;
  bool has_warned_ = false;
};

}  // namespace stagekey
