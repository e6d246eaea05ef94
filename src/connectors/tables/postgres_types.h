#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "connectors/tables/table_column.h"
#include "sql/connection.h"

namespace sluice::connectors::tables {

/// What `Column::native_type` starts with for a column that came from PostgreSQL.
constexpr std::string_view postgres_prefix = "postgres:";

/// Asks a server what its types can hold, once each.
class PostgresTypes {
 public:
  explicit PostgresTypes(sql::Connection& connection) : connection_(connection) {}

  /// A column without a name. A domain counts as the type beneath it, and the server checks the rest.
  const TableColumn& column(int64_t oid, int64_t modifier);

 private:
  TableColumn look_up(int64_t oid, int64_t modifier);

  sql::Connection& connection_;
  std::map<std::pair<int64_t, int64_t>, TableColumn> known_;
};

}  // namespace sluice::connectors::tables
