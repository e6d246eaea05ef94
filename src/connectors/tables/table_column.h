#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::connectors::tables {

/// Columns that treat a value alike.
enum class Family {
  text,
  binary,
  boolean,
  integer,
  year,
  decimal,
  single_float,
  double_float,
  date,
  datetime,
  time,
  choice,   ///< One of `members`.
  choices,  ///< Any of `members`, with commas between.
  json,     ///< Parsed by the server.
  array,    ///< PostgreSQL: of `element`.
  parsed,   ///< Any other type that the server reads from text, and refuses if it cannot.
  numeric,  ///< SQLite: turns text that looks like a number into one, and keeps all else.
  untyped,  ///< SQLite: keeps what it is given.
};

/// A column of a table, and what it can hold unaltered.
struct TableColumn {
  static constexpr uint64_t unlimited = std::numeric_limits<uint64_t>::max();

  std::string name;
  /// As declared, such as "varchar(20)".
  std::string type;
  Family family = Family::text;
  bool nullable = true;
  bool generated = false;
  /// Left out of `SELECT *`.
  bool invisible = false;
  /// "" unless it holds text.
  std::string collation;

  uint64_t most_characters = unlimited;
  uint64_t most_bytes = unlimited;
  /// The most bytes that a character takes, where the encoding is not UTF-8.
  std::optional<size_t> foreign_width;
  /// Short values are filled up: text with spaces that are dropped on reading, bytes with zeros that are not.
  bool padded = false;

  int64_t lowest = std::numeric_limits<int64_t>::min();
  uint64_t highest = std::numeric_limits<int64_t>::max();
  uint64_t whole_digits = unlimited;
  /// Decimals of a number or of a second.
  uint64_t places = unlimited;

  /// It holds an instant, which it reads and shows in UTC.
  bool in_utc = false;
  /// For dates and times: the lowest value that is no zero date or other oddity.
  std::string_view first_real_time = "0001-01-01";
  std::vector<std::string> members;

  /// PostgreSQL: the type without its size. A cast to `type` would cut a value, where this one leaves it to be refused.
  std::string bare_type;
  /// PostgreSQL: every database has its type.
  bool built_in = false;
  /// PostgreSQL: it is an identity column that no UPDATE may set.
  bool always_identity = false;
  /// PostgreSQL: it holds NaN, the infinities and years of any era, and JSON's numbers of any length; but no NUL.
  bool has_extremes = false;
  /// It shows all its `places`, and not only those that a value needs.
  bool shows_places = true;
  /// How many digits before the point it rounds to zero.
  size_t rounded_digits = 0;
  std::shared_ptr<const TableColumn> element;

  /// SQLite: it makes a double even of a whole number.
  bool prefers_real = false;
  /// SQLite: its type, such as STRING or UUID, is not meant as a number's, yet "007" would become 7.
  bool numeric_by_accident = false;

  [[nodiscard]] bool holds_dates() const { return family == Family::date || family == Family::datetime; }
};

}  // namespace sluice::connectors::tables
