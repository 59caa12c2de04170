#include "io/tracking/opentrackio_packets.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"

namespace stagekey {
namespace {

constexpr size_t kHeaderBytes = 16;
constexpr size_t kChecksumAt = 14;
constexpr uint8_t kJson = 1;
constexpr uint8_t kCbor = 2;
constexpr size_t kMostRemembered = 256;  // Of senders, of waiting segments and of sequence numbers.

// Fletcher-16, but modulo 256.
uint32_t checksum_of(std::span<const uint8_t> packet) {
  uint8_t low = 0;
  uint8_t high = 0;
  for (const auto part : {packet.first(kChecksumAt), packet.subspan(kHeaderBytes)}) {
    for (const uint8_t byte : part) high += low += byte;
  }
  return high << 8 | low;
}

}  // namespace

std::optional<TrackingSample> OpenTrackDecoder::decode(std::span<const uint8_t> packet, uint64_t sender_id) {
  const auto field = [&](size_t at, size_t bytes) { return big_endian(packet.subspan(at, bytes)); };
  if (packet.size() <= kHeaderBytes || !std::ranges::equal(packet.first(4), std::string_view("OTrk")) ||
      (packet[5] != kJson && packet[5] != kCbor) || (field(12, 2) & 0x7FFF) != packet.size() - kHeaderBytes ||
      field(kChecksumAt, 2) != checksum_of(packet) || field(8, 4) + packet.size() > kMostSampleBytes + kHeaderBytes) {
    ++counts.bad;
    return std::nullopt;
  }
  if (senders_.size() == kMostRemembered && !senders_.contains(sender_id)) senders_.erase(senders_.begin());
  Sender& sender = senders_[sender_id];
  const auto sequence = static_cast<uint16_t>(field(6, 2));
  const uint32_t identity = field(6, 2) << 16 | field(kChecksumAt, 2);
  if (std::ranges::find(sender.recent, identity) != sender.recent.end()) {
    ++counts.ignored;
    return std::nullopt;
  }
  sender.recent.push_back(identity);
  if (sender.recent.size() > kMostRemembered) sender.recent.pop_front();
  if (sender.waiting.size() == kMostRemembered) counts.bad += std::exchange(sender.waiting, {}).size();
  sender.waiting[sequence] = {field(8, 4), packet[12] >= 0x80, {packet.begin() + kHeaderBytes, packet.end()}};
  const auto payload = assemble(sender, sequence);
  return payload ? read(sender, *payload, packet[5] == kCbor) : std::nullopt;
}

std::optional<std::vector<uint8_t>> OpenTrackDecoder::assemble(Sender& sender, uint16_t sequence) {
  auto& waiting = sender.waiting;
  while (waiting.at(sequence).offset != 0) {
    if (!waiting.contains(--sequence)) return std::nullopt;
  }
  std::vector<uint8_t> payload;
  for (size_t used = 1;; ++used) {
    const auto next = waiting.find(sequence++);
    if (next == waiting.end() || next->second.offset != payload.size()) return std::nullopt;
    payload.insert(payload.end(), next->second.bytes.begin(), next->second.bytes.end());
    if (!next->second.is_last) continue;
    // The rest belong to samples that lost a segment.
    counts.bad += std::exchange(waiting, {}).size() - used;
    return payload;
  }
}

std::optional<TrackingSample> OpenTrackDecoder::read(Sender& sender, std::span<const uint8_t> payload, bool is_cbor) {
  try {
    const OpenTrackSample sample = sender.reader.read(payload, is_cbor);
    if (const std::optional<int> source = sample.source_number) {
      if (source < 1 || source > 200) fail("sourceNumber must be from 1 to 200");
      if (!follows(*source)) return std::nullopt;
    }
    // The sensor's size comes only every few seconds, so a new listener may not have it yet.
    constexpr int kPatience = 300;
    if (!sender.reader.lens_problem().empty() && counts.samples > kPatience && !std::exchange(has_warned_, true)) {
      warn("the OpenTrackIO sender: " + sender.reader.lens_problem());
    }
    ++(sample.tracking ? counts.samples : counts.ignored);
    return sample.tracking;
  } catch (const Error&) {
    ++counts.bad;
    return std::nullopt;
  }
}

}  // namespace stagekey
