#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "zone/requests.h"
#include "zone/sif/protocol.h"

namespace sluice::zone::sif {

/// What a request asks of its responses. It is kept in `Request::notes`.
struct Terms {
  static Terms of(const Request& request);
  [[nodiscard]] std::string encode() const;

  /// The requester's.
  std::string source_id;
  /// For a response that the zone writes.
  Dialect dialect;
  uint64_t max_buffer = 0;
  std::vector<std::string> versions;
};

/// Queues the request's next packet, as its last, from the zone itself. `xml` is a SIF_ObjectData or SIF_Error.
void respond_as_zone(sql::Connection& transaction, const Config& config, const Request& request, std::string_view xml);

/// Closes it, and tells the requester why.
void end_request(sql::Connection& transaction, const Config& config, const Request& request, const Fault& why);

/// All that `responder` has yet to answer.
void end_requests_to(sql::Connection& transaction, const Config& config, const std::string& responder,
                     const Fault& why);

/// For `expire_requests`.
void tell_of_expiry(sql::Connection& transaction, const Config& config, const Request& request);

}  // namespace sluice::zone::sif
