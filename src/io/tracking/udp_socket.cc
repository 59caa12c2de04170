#include "io/tracking/udp_socket.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/error.h"

namespace stagekey {

UdpListener::UdpListener(const std::string& address, int port) : buffer_(65536) {
  sockaddr_in local{.sin_family = AF_INET, .sin_port = htons(port)};
  if (inet_pton(AF_INET, address.c_str(), &local.sin_addr) != 1) {
    fail<UsageError>("{} is not an IPv4 address; give one of this machine's own, or 0.0.0.0 for all of them", address);
  }
  descriptor_ = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  const auto check = [&](int status) {
    if (status >= 0) return;
    const std::string cause = std::generic_category().message(errno);
    close(descriptor_);
    fail("cannot listen on {}:{}: {}", address, port, cause);
  };
  check(descriptor_);
  if (IN_MULTICAST(ntohl(local.sin_addr.s_addr))) {
    const int shares_port = 1;
    const ip_mreq group{.imr_multiaddr = local.sin_addr};
    check(setsockopt(descriptor_, SOL_SOCKET, SO_REUSEADDR, &shares_port, sizeof shares_port));
    check(setsockopt(descriptor_, IPPROTO_IP, IP_ADD_MEMBERSHIP, &group, sizeof group));
  }
  socklen_t size = sizeof local;
  check(bind(descriptor_, reinterpret_cast<sockaddr*>(&local), size));
  check(getsockname(descriptor_, reinterpret_cast<sockaddr*>(&local), &size));
  port_ = ntohs(local.sin_port);
}

UdpListener::~UdpListener() { close(descriptor_); }

std::optional<UdpListener::Datagram> UdpListener::receive(std::chrono::milliseconds timeout) {
  pollfd waiting{.fd = descriptor_, .events = POLLIN};
  if (poll(&waiting, 1, static_cast<int>(timeout.count())) <= 0) return std::nullopt;
  sockaddr_in sender{};
  socklen_t size = sizeof sender;
  const ssize_t bytes =
      recvfrom(descriptor_, buffer_.data(), buffer_.size(), MSG_DONTWAIT, reinterpret_cast<sockaddr*>(&sender), &size);
  if (bytes < 0) return std::nullopt;
  return Datagram{std::span(buffer_).first(bytes), uint64_t{sender.sin_addr.s_addr} << 16 | sender.sin_port};
}

}  // namespace stagekey
