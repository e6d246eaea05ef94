#pragma once

#include <optional>
#include <span>
#include <string>

#include "connectors/tables/table.h"
#include "sql/quote.h"

namespace sluice::connectors::tables {

inline std::string postgres_name(std::string_view name) { return sql::quote_name(sql::Dialect::postgres, name); }

struct PostgresName {
  /// "" for whichever the search path gives.
  std::string schema;
  std::string table;

  /// Of a `table` setting, which may name a schema.
  static PostgresName of(const std::string& table);
  /// The same with the schema in which the table is found, or else would be made.
  static PostgresName resolve(sql::Connection& connection, const std::string& table);

  [[nodiscard]] std::string quoted() const;
};

/// Of a table or a view. No columns if there is none.
TableShape postgres_shape(sql::Connection& connection, const PostgresName& name);

/// As `Table::describe`.
std::optional<TableShape> describe_postgres_table(sql::Connection& connection, const PostgresName& name);

/// These two are for use outside a transaction, and yield to another delivery that makes the same table.
void ensure_postgres_ledger(sql::Connection& connection, const std::string& schema);
void create_postgres_table(sql::Connection& connection, const PostgresName& name, const Schema& schema,
                           std::span<const size_t> key);

}  // namespace sluice::connectors::tables
