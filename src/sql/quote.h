#pragma once

#include <string>
#include <string_view>

#include "sql/connection.h"

namespace sluice::sql {

/// One identifier, quoted so that any text names itself. Throws if it holds a NUL, which no name can.
std::string quote_name(Dialect dialect, std::string_view name);

/// Appends `value` as MySQL reads it in a session from `open_mysql`.
void append_mysql_literal(std::string& statement, const Param& value);

/// `statement` with each `?` outside quotes and comments replaced by a literal. Throws if the counts differ.
std::string with_mysql_literals(std::string_view statement, Params params);

}  // namespace sluice::sql
