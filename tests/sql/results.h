#pragma once

#include <functional>
#include <optional>
#include <string>

#include "sql/connection.h"

namespace sluice::sql {

inline std::string first_value(Connection& db, std::string_view query, Params params = {}) {
  const auto rows = db.query(query, params);
  return rows->next() ? std::string(rows->bytes(0)) : "(no row)";
}

inline size_t count_rows(Rows& rows) {
  size_t count = 0;
  while (rows.next()) ++count;
  return count;
}

inline std::optional<SqlError::Cause> cause_of(const std::function<void()>& action) {
  try {
    action();
    return {};
  } catch (const SqlError& error) {
    return error.cause();
  }
}

}  // namespace sluice::sql
