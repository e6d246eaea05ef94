#pragma once

#include <cstdint>
#include <string_view>

#include "net/connection.h"
#include "net/message.h"

namespace sluice::net {

constexpr size_t most_request_line_bytes = 8 << 10;
/// The request line and the headers together.
constexpr size_t most_head_bytes = 32 << 10;

/// What a request's head says about its body and its connection.
struct Framing {
  uint64_t length = 0;
  bool chunked = false;
  bool compressed = false;
  bool expects_continue = false;
  bool keep_alive = false;

  [[nodiscard]] bool has_body() const { return chunked || length > 0; }
};

/// Reads the request line and the headers into `request`, within the connection's deadline. Throws a Refusal if they
/// are too long, too slow or malformed, or if a proxy in front could disagree about where the body ends.
Framing read_head(Connection& connection, Request& request);

}  // namespace sluice::net
