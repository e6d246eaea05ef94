#pragma once

#include <memory>
#include <stop_token>

#include "net/remote.h"

namespace sluice::connectors::http {

/// Servers other than the agent's, to which its replies lead. They get a bare GET: no credentials, headers or body.
class Strangers {
 public:
  /// `agent` must outlive it.
  Strangers(const net::ClientSettings& agent, std::stop_token stop) : agent_(agent), stop_(std::move(stop)) {}

  /// `stream` is that of a request.
  net::ClientReply get(const net::ServerUrl& address, const decltype(net::ClientRequest::stream)& stream = {});

 private:
  const net::ClientSettings& agent_;
  std::stop_token stop_;
  std::shared_ptr<net::Remote> latest_;
};

}  // namespace sluice::connectors::http
