#include "connectors/tables/narrowing.h"

#include "base/text.h"
#include "connectors/tables/bound_query.h"
#include "connectors/tables/wall_clock.h"
#include "sql/quote.h"

namespace sluice::connectors::tables {
namespace {

const TableColumn& cursor_column(const TableShape& shape, const Slice& slice) {
  const TableColumn& column = *within("`cursor`", [&] { return &shape.column(slice.column); });
  const bool is_number = column.family == Family::integer || column.family == Family::decimal;
  if (!is_number && !column.holds_dates()) {
    fail("cursor {} is of type {}. It must be a DATE, DATETIME, TIMESTAMP or whole number", quoted_value(column.name),
         column.type);
  }
  if (slice.start && slice.is_time == is_number) {
    fail("cursor {} is of type {}, which its checkpoint is not. See `sluice cursor reset`", quoted_value(column.name),
         column.type);
  }
  return column;
}

}  // namespace

std::string as_table(std::string_view query) { return fmt::format("({}\n) AS extracted", query); }

std::vector<sql::ResultColumn> result_columns(sql::Connection& connection, std::string_view query) {
  return connection.query("SELECT * FROM " + as_table(query) + " LIMIT 0")->columns();
}

void check_query(const std::function<void()>& first_use) {
  try {
    first_use();
  } catch (const sql::SqlError& error) {
    if (error.cause() != sql::SqlError::Cause::other) throw;
    fail("`query` must be one valid SELECT, with a name of its own for each column. {}", error.what());
  }
}

Argument cursor_bound(const TableShape& shape, const Slice& slice) {
  const TableColumn& column = cursor_column(shape, slice);
  if (column.holds_dates()) {
    return {.text = slice.start ? second_text(slice.time_before()) : std::string(column.first_real_time)};
  }
  return slice.start ? slice.number_before() : Slice::lowest_number();
}

std::string narrowing(sql::Dialect dialect, const TableShape& shape, const Slice& slice) {
  if (slice.column.empty()) return {};
  const TableColumn& column = cursor_column(shape, slice);
  if (!slice.start) return {};
  const std::string name = sql::quote_name(dialect, column.name);
  const std::string zero = column.holds_dates() ? fmt::format(" OR {} < '{}'", name, column.first_real_time) : "";
  const std::string clause = fmt::format(" WHERE {0} > :bound OR {0} IS NULL{1} ORDER BY {0}", name, zero);
  return bind_arguments(dialect, clause, {{"bound", cursor_bound(shape, slice)}}).text;
}

}  // namespace sluice::connectors::tables
