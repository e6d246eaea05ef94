#include "conformance/relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "support/server/daemon.h"

namespace sluice::test {

Relay::Relay(int server_port)
    : server_port_(server_port), acceptor_([this] {
        while (auto accepted = listener_.accept(stop_.reading.number()))
          connections_.emplace_back([this, client = std::move(accepted->socket)] { serve(client.number()); });
      }) {}

int Relay::port() const { return port_in(listener_.address()); }

void Relay::fail_after(int64_t bytes, Fault fault) {
  fault_ = fault;
  has_failed_ = false;
  left_ = allowed_ = bytes;
}

void Relay::serve(int client) {
  const Descriptor server = connect_to(server_port_);
  fcntl(client, F_SETFL, 0);
  std::array<pollfd, 3> ends{{{client, POLLIN}, {server.number(), POLLIN}, {stop_.reading.number(), POLLIN}}};
  while (poll(ends.data(), ends.size(), -1) > 0 && ends[2].revents == 0) {
    if (ends[0].revents != 0 && !pass(client, server.number())) break;
    if (ends[1].revents != 0 && !pass(server.number(), client)) break;
  }
  shutdown(client, SHUT_RDWR);
}

bool Relay::pass(int from, int to) {
  std::array<char, 16384> bytes{};
  const int64_t size = recv(from, bytes.data(), bytes.size(), 0);
  if (size <= 0) return false;
  const int64_t passed = std::clamp<int64_t>(left_.fetch_sub(size), 0, size);
  if (send(to, bytes.data(), passed, MSG_NOSIGNAL) != passed) return false;
  if (passed == size) return true;
  has_failed_ = true;
  return fault_ == Fault::silence;
}

}  // namespace sluice::test
