#include "io/tracking/live_tracker.h"

#include <charconv>

#include "base/error.h"
#include "io/tracking/freed.h"
#include "io/tracking/opentrackio_packets.h"
#include "io/tracking/openvr.h"
#include "io/tracking/udp_socket.h"

namespace stagekey {
namespace {

constexpr int kOpenTrackPort = 55555;

class UdpTracker : public LiveTracker {
 public:
  UdpTracker(const std::string& scheme, const std::string& host, int port, std::unique_ptr<PacketDecoder> decoder)
      : listener_(host, port),
        decoder_(std::move(decoder)),
        address_(text("{}://{}:{}", scheme, host, listener_.port())) {}

  std::optional<TrackingSample> read(std::chrono::milliseconds timeout) override {
    const auto end = std::chrono::steady_clock::now() + timeout;
    while (const auto datagram = listener_.receive(timeout)) {
      if (std::optional<TrackingSample> sample = decoder_->decode(datagram->bytes, datagram->sender)) {
        sample->seconds = live_seconds();
        return sample;
      }
      timeout = std::chrono::ceil<std::chrono::milliseconds>(end - std::chrono::steady_clock::now());
      if (timeout.count() <= 0) break;
    }
    return std::nullopt;
  }

  PacketCounts counts() const override { return decoder_->counts; }
  std::string address() const override { return address_; }

 private:
  UdpListener listener_;
  std::unique_ptr<PacketDecoder> decoder_;
  std::string address_;
};

// Removes `mark` and the number after it from the end of `words`.
std::optional<int> take_number(std::string& words, char mark, int highest, const std::string& address) {
  const size_t at = words.rfind(mark);
  if (at == std::string::npos) return std::nullopt;
  int number = -1;
  const char* end = words.data() + words.size();
  if (std::from_chars(words.data() + at + 1, end, number).ptr != end || number < 0 || number > highest) {
    fail<UsageError>("in {}, what follows the {} must be a number from 0 to {}", address, mark, highest);
  }
  words.erase(at);
  return number;
}

}  // namespace

bool is_tracker_address(const std::string& words) { return words.find("://") != std::string::npos; }

std::unique_ptr<LiveTracker> open_tracker(const std::string& address, const FreedAxes& axes) {
  const std::string scheme = is_tracker_address(address) ? address.substr(0, address.find("://")) : "";
  if (scheme != "freed" && scheme != "opentrackio" && scheme != "openvr") {
    fail<UsageError>("{} is not freed://ADDRESS:PORT, opentrackio://ADDRESS:PORT or openvr://SERIAL", address);
  }
  std::string rest = address.substr(scheme.size() + 3);
  if (scheme == "openvr") return open_vive_tracker(rest);
  const std::optional<int> camera = take_number(rest, '/', 255, address);
  const std::optional<int> port = take_number(rest, ':', 65535, address);
  if (rest.empty()) fail<UsageError>("{} names no address to listen on; 0.0.0.0 is all of this machine's", address);
  if (scheme == "opentrackio") {
    return std::make_unique<UdpTracker>(scheme, rest, port.value_or(kOpenTrackPort),
                                        std::make_unique<OpenTrackDecoder>(camera));
  }
  if (!port) fail<UsageError>("{} needs a port, since FreeD has no standard one", address);
  return std::make_unique<UdpTracker>(scheme, rest, *port, std::make_unique<FreedDecoder>(camera, axes));
}

}  // namespace stagekey
