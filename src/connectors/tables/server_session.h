#pragma once

#include <functional>
#include <memory>
#include <string>

#include "connectors/agent.h"
#include "connectors/tables/database.h"

namespace sluice::connectors::tables {

/// What a session must ask of a server in its own dialect.
struct SessionCatalog {
  /// Returns the database or schema that has a ledger, which it may have made; or "". It may throw instead.
  std::function<std::string(sql::Connection&)> ready_ledger;
  /// Throws if it is missing.
  std::function<FoundTable(sql::Connection&, const std::string& table)> find_table;
};

std::unique_ptr<Session> open_server_session(std::unique_ptr<sql::Connection> connection, SessionCatalog catalog,
                                             const LoadRequest& request);

}  // namespace sluice::connectors::tables
