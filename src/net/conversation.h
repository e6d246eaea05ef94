#pragma once

#include <stop_token>
#include <string>

#include "net/clients.h"
#include "net/codec.h"
#include "net/http_server.h"

namespace sluice::net {

/// The requests and replies of one connection.
class Conversation {
 public:
  /// What all the conversations of a server share.
  struct Site {
    Router router;
    std::function<std::string(const std::string&)> error_body;
    ServerLimits limits;
    std::stop_token stop;
  };

  Conversation(const Site& site, Clients::Seat& seat, Connection& connection, std::string remote_address);

  /// Returns when the connection should be closed.
  void hold();

 private:
  /// False if it was the last.
  bool serve_request();
  void admit(const Route& route, Request& request, const Framing& framing);
  std::string receive_body(const Framing& framing, size_t most, const Codec::ReadBody& read);
  [[nodiscard]] Response checked_stream(Response response, const Request& request) const;
  [[nodiscard]] Response reply_to(const std::exception& error, const Request& request) const;

  const Site& site_;
  Clients::Seat& seat_;
  Connection& connection_;
  const std::string remote_address_;
  Codec codec_;
};

}  // namespace sluice::net
