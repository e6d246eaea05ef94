#pragma once

#include <map>
#include <string>

#include "connectors/tables/mysql_schema.h"

namespace sluice::connectors::tables {

/// The statements of one load, each for many rows. All but the insert join the table to a list of values.
class MysqlStatements {
 public:
  MysqlStatements(const MysqlName& name, const Mapping& mapping, const MysqlVersion& server);

  /// Adds a row's values to `records.text`.
  void render(Records& records, uint32_t row) const;

  /// Selects, and locks, the number and the stored key of each row that the table has.
  [[nodiscard]] std::string lookup(const Records& records, RowList rows) const;
  [[nodiscard]] std::string write(Write write, const Records& records, RowList rows) const;

  /// The most that any statement holds besides its rows, and the most that one row adds to it.
  [[nodiscard]] size_t frame_bytes() const { return frame_bytes_; }
  [[nodiscard]] size_t row_bytes(const Records& records, uint32_t row) const;

 private:
  /// A statement is `head`, then each row between `open` and `close` with commas between, then `tail`.
  struct Frame {
    std::string head;
    std::string open;
    std::string close = ")";
    std::string tail;
    bool keys_only = false;
    bool numbered = false;
  };

  [[nodiscard]] Frame insert_frame() const;
  [[nodiscard]] Frame join_frame(std::string_view verb, bool keys_only, bool numbered, std::string_view ending) const;
  [[nodiscard]] std::string assignments(Write write) const;
  static std::string fill(const Frame& frame, const Records& records, RowList rows);

  std::string table_;
  const Mapping& mapping_;
  bool is_mariadb_;
  Frame lookup_;
  std::map<Write, Frame> writes_;
  size_t frame_bytes_ = 0;
};

}  // namespace sluice::connectors::tables
