#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/database.h"

/// Ways of writing the store's SQL once for both dialects.
namespace sluice::store {

using ReadRow = std::function<void(Cursor&)>;

/// "?, ?, ?".
std::string marks(size_t count);

/// The name of the function that gives the larger of its arguments.
std::string_view greatest_sql(const sql::Connection& connection);

/// SQL for the size of a column in bytes; 0 for NULL.
std::string size_sql(const sql::Connection& connection, std::string_view column);

void for_each_row(sql::Connection& connection, std::string_view query, sql::Params params, const ReadRow& read);

/// The first column of each row.
std::vector<int64_t> select_numbers(sql::Connection& connection, std::string_view query, sql::Params params);
std::vector<std::string> select_texts(sql::Connection& connection, std::string_view query, sql::Params params);

/// Inserts a row, or makes `assignments` to the one that has its key. Either way the row is left locked.
void upsert(sql::Connection& connection, std::string_view table, std::string_view columns, sql::Params values,
            std::string_view assignments, sql::Params assigned = {});

/// Adds one to a row of `sluice_counters`, which stays locked until the commit.
void raise_counter(sql::Connection& connection, std::string_view name);

template <class Row>
std::optional<Row> first_of(std::vector<Row> rows) {
  if (rows.empty()) return std::nullopt;
  return std::move(rows.front());
}

/// A statement over any number of items, sent in as few pieces as the database takes.
class Bulk {
 public:
  /// The statement is `head`, then `item` for each one with `separator` between, then `tail`.
  struct Shape {
    std::string head;
    std::string item;
    std::string separator = ", ";
    std::string tail;
    /// In one statement. MariaDB turns a list of 1,000 values into a join, which may scan.
    size_t most_items = 999;
  };

  static Shape insert(std::string_view table, std::string_view columns);

  /// `leading` are the values of the head, and must outlive this. With `read`, the statement is a query.
  Bulk(sql::Connection& connection, Shape shape, sql::Params leading = {}, ReadRow read = {});

  /// Copies the values.
  void add(sql::Params values);
  /// Sends what is left.
  void flush();

 private:
  sql::Connection& connection_;
  Shape shape_;
  ReadRow read_;
  size_t leading_;
  std::vector<sql::Param> values_;
  std::deque<std::string> copies_;
  size_t items_ = 0;
  size_t bytes_ = 0;
};

}  // namespace sluice::store
