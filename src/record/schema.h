#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"

namespace sluice {

/// What a column holds besides NULL. Users can declare the first six; sources and expressions give the rest.
/// Stores keep these numbers.
enum class Type : unsigned char {
  text,       ///< Kind::text.
  integer,    ///< Kind::number without fraction or exponent, of any length.
  decimal,    ///< Kind::number without exponent; exact.
  boolean,    ///< Kind::boolean.
  date,       ///< Kind::text, "2027-01-31".
  timestamp,  ///< Kind::text, "2027-01-31 14:05:00", then perhaps a fraction, then "Z" if it is known to be UTC.
  real,       ///< Kind::number that came from a floating-point value.
  binary,     ///< Kind::binary.
  any,        ///< Each value has a kind of its own, as in JSON.
};

constexpr std::array<std::string_view, 9> type_names{"text",      "integer", "decimal", "boolean", "date",
                                                     "timestamp", "real",    "binary",  "any"};

inline std::string_view name_of(Type type) { return type_names.at(static_cast<size_t>(type)); }

struct Column {
  std::string name;
  Type type = Type::text;
  /// Its values never appear in a log, error or report. Whatever is computed from it is sensitive too.
  bool sensitive = false;
  /// A SQL source's own words for the type, such as "mysql:decimal(65,30)", for a table created from this column.
  std::string native_type;
  /// A source has it only because the extract lists it, and gives `Value::absent` for a record that lacks it.
  bool is_presumed = false;
};

/// Something names a column that its records lack. Validation learns from this which columns a source must have.
class UnknownColumn : public Error {
 public:
  UnknownColumn(std::string column, const std::string& message) : Error(message), columns_{std::move(column)} {}

  /// The one that the message is about.
  [[nodiscard]] const std::string& column() const { return columns_.front(); }
  /// That one, and others that the same setting would miss next, so that validation need not bind again for each.
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  void add(std::string other) { columns_.push_back(std::move(other)); }

 private:
  std::vector<std::string> columns_;
};

/// Whether `names` has `column`, as a Schema would match them.
bool names_column(std::span<const std::string> names, std::string_view column);

/// The columns of some records, in order. Names match whatever their letter case or surrounding spaces.
class Schema {
 public:
  Schema() = default;
  explicit Schema(std::vector<Column> columns);

  /// Of content that has not been decoded. It has one binary column, whose values in order are the content.
  static Schema bytes();
  [[nodiscard]] bool is_bytes() const;

  /// Columns of Type::any.
  static Schema untyped(std::span<const std::string> names);

  /// Appends a column. Throws if the name is taken, or there are more columns than the limit.
  void add(Column column);

  [[nodiscard]] std::optional<size_t> find(std::string_view name) const;
  /// As `find`, but throws an UnknownColumn that suggests the nearest name.
  [[nodiscard]] size_t index_of(std::string_view name) const;
  /// Its UnknownColumn has all the names that are missing.
  [[nodiscard]] std::vector<size_t> indexes_of(std::span<const std::string> names) const;

  [[nodiscard]] size_t size() const { return columns_.size(); }
  [[nodiscard]] bool empty() const { return columns_.empty(); }
  [[nodiscard]] const Column& operator[](size_t index) const { return columns_[index]; }
  /// For changing anything but the name.
  [[nodiscard]] Column& operator[](size_t index) { return columns_[index]; }
  [[nodiscard]] auto begin() const { return columns_.begin(); }
  [[nodiscard]] auto end() const { return columns_.end(); }

  /// Passes over names that it lacks.
  void mark_sensitive(std::span<const std::string> names);

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] Schema project(std::span<const size_t> indexes) const;

 private:
  /// Where a folded name is in `by_name_`, or would be.
  [[nodiscard]] std::vector<uint32_t>::const_iterator place_of(const std::string& folded) const;

  std::vector<Column> columns_;
  std::vector<std::string> folded_names_;
  /// The indexes, in the order of their folded names.
  std::vector<uint32_t> by_name_;
};

}  // namespace sluice
