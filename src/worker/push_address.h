#pragma once

#include <future>
#include <memory>
#include <stop_token>
#include <string>

#include "net/transfers.h"
#include "zone/config.h"
#include "zone/push_language.h"

namespace sluice::net {
class Remote;
}

namespace sluice::worker {

/// Sends encoded packets to one subscriber, signed, compressed and with its credentials. It never waits.
class PushAddress {
 public:
  PushAddress(const zone::Subscriber& agent, net::SocketFence& fence);
  PushAddress(const PushAddress&) = delete;
  PushAddress& operator=(const PushAddress&) = delete;
  ~PushAddress();

  /// Zero if a request may start now, and otherwise when to ask again. Throws if the sign-in has failed.
  Milliseconds take_turn();

  /// `id` is the same whenever the packet is. Throws if the settings cannot be used.
  void start(net::Transfers& transfers, net::ClientRequest request, const zone::PushRoute& route,
             const std::string& id);
  [[nodiscard]] bool has_sent(const net::ClientRequest* request) const { return request == &request_; }

  /// After a failure, so that secrets and tokens are read again.
  void forget(bool credentials_too);

 private:
  const zone::Subscriber& agent_;
  net::SocketFence& fence_;
  const std::shared_ptr<net::Remote> remote_;
  std::shared_ptr<const net::Headers> credentials_;
  net::ClientRequest request_;

  /// What the settings' references said when they were last read.
  struct Resolved {
    std::string url;
    std::optional<Secret> secret;
    net::TransferSetup setup;
    Stopwatch age;
  };
  std::optional<Resolved> resolved_;

  std::stop_source end_;
  std::future<void> signing_in_;
};

}  // namespace sluice::worker
