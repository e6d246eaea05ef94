#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "net/client_message.h"
#include "store/lease.h"
#include "zone/config.h"

namespace sluice::net {
class Remote;
}

namespace sluice::worker {

/// The leader's duty of taking one agent's messages from the zone at its `pull_from`, and publishing them here. It
/// acknowledges a packet only once that is committed, and one that comes again is known by its ids.
class Puller {
 public:
  /// All three must outlive it.
  Puller(store::Lease& lease, const zone::Config& config, const zone::Subscriber& agent);

 private:
  void serve(const std::stop_token& stop);
  /// Returns how long to wait before the next.
  Milliseconds pull_packet(const std::stop_token& stop);
  net::ClientReply call(net::ClientRequest request, const std::string& path, const std::stop_token& stop);
  /// "" if the other zone has answered.
  void note_health(const std::string& failure);

  store::Lease& lease_;
  const zone::Config& config_;
  const zone::Subscriber& agent_;
  const std::shared_ptr<net::Remote> remote_;
  std::string noted_;
  std::optional<Stopwatch> since_noting_;
  std::jthread thread_;
};

}  // namespace sluice::worker
