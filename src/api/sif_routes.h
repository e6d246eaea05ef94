#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "api/readings.h"
#include "api/server.h"
#include "api/speakers.h"
#include "api/turns.h"
#include "net/router.h"

namespace sluice::zone::sif {
struct Received;
}

namespace sluice::api {

/// `/sif`, where SIF agents post their messages. It has turns of its own, so that they shut no one else out.
/// Thread-safe.
class SifRoutes {
 public:
  SifRoutes(const Backend& backend, Speakers& speakers, bool has_tls);

  /// `admit` throws a Refusal for a request that no route of the server may take.
  std::vector<net::Route> routes(const std::function<void(const net::Request&)>& admit);

 private:
  net::Response handle(const net::Request& request);
  [[nodiscard]] std::optional<net::Response> refuse_body(const net::Refusal& refusal) const;
  /// Throws a SIF fault unless the request may speak as the message's source.
  const zone::Subscriber& identify(const job::Catalog& catalog, const net::Request& request,
                                   const zone::sif::Received& message);
  std::optional<std::string> objection_to(const job::Catalog& catalog, const net::Request& request,
                                          const zone::Subscriber& agent);

  const Backend& backend_;
  Speakers& speakers_;
  const bool has_tls_;
  Turns turns_{16, std::chrono::seconds(5)};

  Readings readings_;
};

}  // namespace sluice::api
