#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace stagekey {

// Receives IPv4 datagrams on one address. A multicast group is joined.
class UdpListener {
 public:
  // `address` is in numbers. Port 0 takes a free one.
  UdpListener(const std::string& address, int port);
  ~UdpListener();
  UdpListener(const UdpListener&) = delete;
  UdpListener& operator=(const UdpListener&) = delete;

  struct Datagram {
    std::span<const uint8_t> bytes;  // Until the next call.
    uint64_t sender = 0;
  };
  std::optional<Datagram> receive(std::chrono::milliseconds timeout);

  int port() const { return port_; }

 private:
  int descriptor_ = -1;
  int port_ = 0;
  std::vector<uint8_t> buffer_;
};

}  // namespace stagekey
