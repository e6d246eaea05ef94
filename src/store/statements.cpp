#include "store/statements.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"

namespace sluice::store {
namespace {

bool is_mysql(const sql::Connection& connection) { return connection.dialect() == sql::Dialect::mysql; }

}  // namespace

std::string marks(size_t count) { return join(std::vector<std::string>(count, "?")); }

std::string_view greatest_sql(const sql::Connection& connection) { return is_mysql(connection) ? "GREATEST" : "MAX"; }

std::string size_sql(const sql::Connection& connection, std::string_view column) {
  return is_mysql(connection) ? fmt::format("IFNULL(LENGTH({}), 0)", column)
                              : fmt::format("IFNULL(LENGTH(CAST({} AS BLOB)), 0)", column);
}

void for_each_row(sql::Connection& connection, std::string_view query, sql::Params params, const ReadRow& read) {
  for (const auto rows = connection.query(query, params); rows->next();) {
    Cursor cursor(*rows);
    read(cursor);
  }
}

std::vector<int64_t> select_numbers(sql::Connection& connection, std::string_view query, sql::Params params) {
  return select(connection, query, params, [](Cursor& row) { return row.integer(); });
}

std::vector<std::string> select_texts(sql::Connection& connection, std::string_view query, sql::Params params) {
  return select(connection, query, params, [](Cursor& row) { return row.text(); });
}

void upsert(sql::Connection& connection, std::string_view table, std::string_view columns, sql::Params values,
            std::string_view assignments, sql::Params assigned) {
  std::vector<sql::Param> all(values.begin(), values.end());
  all.insert(all.end(), assigned.begin(), assigned.end());
  connection.execute(
      fmt::format("INSERT INTO {} ({}) VALUES ({}) {} {}", table, columns, marks(values.size()),
                  is_mysql(connection) ? "ON DUPLICATE KEY UPDATE" : "ON CONFLICT DO UPDATE SET", assignments),
      all);
}

void raise_counter(sql::Connection& connection, std::string_view name) {
  upsert(connection, "sluice_counters", "name, value", {name, 1}, "value = value + 1");
}

Bulk::Shape Bulk::insert(std::string_view table, std::string_view columns) {
  return {.head = fmt::format("INSERT INTO {} ({}) VALUES ", table, columns),
          .item = fmt::format("({})", marks(std::ranges::count(columns, ',') + 1))};
}

Bulk::Bulk(sql::Connection& connection, Shape shape, sql::Params leading, ReadRow read)
    : connection_(connection),
      shape_(std::move(shape)),
      read_(std::move(read)),
      leading_(leading.size()),
      values_(leading.begin(), leading.end()) {}

void Bulk::add(sql::Params values) {
  // SQLite has no round trips to save.
  const size_t most_items = is_mysql(connection_) ? shape_.most_items : 1;
  constexpr size_t room_for_head = 2048;
  constexpr size_t longest_number = 20;
  size_t bytes = shape_.item.size() + shape_.separator.size();
  // Escaping can double a value.
  for (const sql::Param& value : values) bytes += longest_number + 2 * value.bytes.size();
  if (items_ == most_items ||
      room_for_head + bytes_ + bytes > std::min(connection_.statement_limit(), 8 * limits::mebibyte)) {
    flush();
  }
  for (sql::Param value : values) {
    if (!value.bytes.empty()) value.bytes = copies_.emplace_back(value.bytes);
    values_.push_back(value);
  }
  ++items_;
  bytes_ += bytes;
}

void Bulk::flush() {
  if (items_ == 0) return;
  std::string statement = shape_.head + shape_.item;
  for (size_t item = 1; item < items_; ++item) statement.append(shape_.separator).append(shape_.item);
  statement += shape_.tail;
  if (read_) {
    for_each_row(connection_, statement, values_, read_);
  } else {
    connection_.execute(statement, values_);
  }
  values_.resize(leading_, nullptr);
  copies_.clear();
  items_ = bytes_ = 0;
}

}  // namespace sluice::store
