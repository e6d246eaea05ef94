#pragma once

#include <string>
#include <string_view>

#include "sql/connection.h"

namespace sluice::sql {

/// One identifier, quoted so that any text names itself. Throws if it holds a NUL, which no name can, or if PostgreSQL
/// would cut it.
std::string quote_name(Dialect dialect, std::string_view name);

/// These append `value` as it is read in a session from `open_mysql` or `open_postgres`.
void append_mysql_literal(std::string& statement, const Param& value);
void append_postgres_literal(std::string& statement, const Param& value);

/// The text from which PostgreSQL reads `value`, which is not NULL. It may view `scratch`.
std::string_view postgres_text(const Param& value, std::string& scratch);

/// `statement` with each `?` outside quotes and comments replaced by a literal. Throws if the counts differ.
/// Not for SQLite.
std::string with_literals(Dialect dialect, std::string_view statement, Params params);

}  // namespace sluice::sql
