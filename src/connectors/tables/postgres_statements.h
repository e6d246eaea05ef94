#pragma once

#include <string>
#include <vector>

#include "connectors/tables/table.h"

namespace sluice::connectors::tables {

/// The statements of one load, each for many rows. All but the inserts join the table to a list of values.
class PostgresStatements {
 public:
  PostgresStatements(std::string quoted_table, const Mapping& mapping);

  /// Adds a row to `records.text`, as COPY reads it.
  void render(Records& records, uint32_t row) const;
  [[nodiscard]] const std::string& copy() const { return copy_; }
  [[nodiscard]] static std::string copied(const Records& records, RowList rows);

  /// Selects, and locks, the number and the stored key of each row that the table has.
  [[nodiscard]] std::string lookup(const Records& records, RowList rows) const;
  [[nodiscard]] std::string write(Write write, const Records& records, RowList rows) const;

  /// Counts the rows that do not hold what an update or a mark would give them.
  [[nodiscard]] std::string count_unwritten(Write write, const Records& records, RowList rows) const;

 private:
  /// What a write sets.
  struct Setting {
    std::string column;
    std::string value;
    /// The column's type, or "" for a constant.
    std::string type;
  };

  [[nodiscard]] std::vector<Setting> settings(Write write) const;
  [[nodiscard]] std::string insert(const Records& records, RowList rows) const;
  [[nodiscard]] std::string values(const Records& records, RowList rows, size_t width) const;

  std::string table_;
  const Mapping& mapping_;
  std::string inserted_columns_;
  std::string copy_;
  /// The restores and the line break.
  std::string line_end_;
  std::string key_test_;
};

}  // namespace sluice::connectors::tables
