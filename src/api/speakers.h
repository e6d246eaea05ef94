#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "api/tokens.h"
#include "net/addresses.h"

namespace sluice::zone {
struct Config;
struct Subscriber;
}  // namespace sluice::zone

namespace sluice::api {

/// Why a request may not speak as an agent.
struct Objection {
  enum class Cause {
    unknown,  ///< No subscriber has the name.
    closed,   ///< It has neither `token` nor `allow_from`.
    address,
    token,
  };

  Cause cause;
  /// For the log. It names the client's address.
  std::string reason;
};

/// Decides who may speak as a subscriber: whoever meets both its `token` and its `allow_from`, as far as it has them.
/// With no token, the address must also tell it from the other agents. Thread-safe.
class Speakers {
 public:
  explicit Speakers(Tokens& tokens) : tokens_(tokens) {}

  /// `token` is what the client has shown, or "". Touches no database, but may look a host name up.
  std::optional<Objection> object(const job::Catalog& catalog, const net::Request& request, const std::string& agent,
                                  const std::string& token);

  /// The bearer token or the Basic password, or "".
  static std::string token_of(const net::Request& request);

  /// The other end of the socket or, if that is one of `trusted_proxies`, whoever it says that it forwards for.
  std::string client_address(const job::Catalog& catalog, const net::Request& request);
  /// Whether it comes from one of those, which says whom it forwards for.
  bool is_proxy(const job::Catalog& catalog, const net::Request& request);

  /// At most one a second, so that a stranger cannot flood the log.
  void log_refusal(const std::string& reason);

 private:
  bool shares_address(const zone::Config& config, const zone::Subscriber& agent, const std::string& address);

  Tokens& tokens_;
  net::AddressMatcher matcher_;
  std::mutex mutex_;
  std::optional<Stopwatch> since_refusal_;
};

}  // namespace sluice::api
