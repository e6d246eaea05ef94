#pragma once

#include <algorithm>
#include <chrono>

#include "connectors/agent.h"
#include "connectors/tables/ledger.h"
#include "sql/connect.h"

namespace sluice::connectors::tables {

/// How long each kind of work waits for a server, unless its agent has a `timeout`.
struct ServerWaits {
  static constexpr const char* help =
      "The longest that the server may be silent. By default 10 seconds to connect, 10 minutes in a load into a table, "
      "an hour in an extract and a day in `sql`.";

  Milliseconds timeout{};

  [[nodiscard]] sql::ServerOptions check() const { return limited({.reply_wait = std::chrono::seconds(30)}); }

  /// A report's query may think for long before its first row.
  [[nodiscard]] sql::ServerOptions extract() const { return limited({.reply_wait = std::chrono::hours(1)}); }

  [[nodiscard]] sql::ServerOptions load(const LoadRequest& request) const {
    return limited({.idle_limit = request.lease});
  }

  [[nodiscard]] sql::ServerOptions orders(const LoadRequest& request) const {
    return limited({.idle_limit = request.lease, .reply_wait = std::chrono::hours(24)});
  }

  [[nodiscard]] sql::ServerOptions limited(sql::ServerOptions options) const {
    if (timeout.count() == 0) return options;
    options.reply_wait = options.connect_wait =
        std::chrono::ceil<std::chrono::seconds>(std::min<Milliseconds>(timeout, std::chrono::days(24)));
    return options;
  }
};

/// As `Database::settle`.
inline bool settle_on_server(sql::Connection& connection, const LoadRequest& request, const std::string& ticket) {
  // The server ends a frozen writer's session within one lease.
  limit_lock_wait(connection, 2 * request.lease + std::chrono::seconds(1));
  return is_in_ledger(connection, ticket);
}

}  // namespace sluice::connectors::tables
