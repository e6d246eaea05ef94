#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/tables/table_column.h"
#include "record/batch.h"
#include "record/schema.h"
#include "sql/connection.h"

namespace sluice::connectors::tables {

/// How a server's column appears in an extract.
Type type_of(Family family);

struct IndexPart {
  std::string column;
  std::string collation;
};

struct TableShape {
  std::vector<TableColumn> columns;
  /// Only those that cover whole values of every row, and can be searched.
  std::vector<std::vector<IndexPart>> unique_indexes;

  /// Throws, with a suggestion, if there is no such column.
  [[nodiscard]] const TableColumn& column(const std::string& name) const;

  /// The columns of the shortest unique index that has no NULLs, and whose values find their row again when they are
  /// read and sent back. Empty if there is none.
  [[nodiscard]] std::vector<TableColumn> row_key() const;
};

/// A column and the one value that a soft delete, or its reversal, gives it.
struct Assignment {
  std::string column;
  sql::Param value;
};

/// Which of a table's columns a load writes.
struct Mapping {
  /// The loaded columns, those of the key first. A key column has the collation under which it is unique.
  std::vector<TableColumn> columns;
  /// Where each of them is in the load's layout.
  std::vector<size_t> sources;
  size_t key_width = 0;
  std::vector<Assignment> marks;
  std::vector<Assignment> restores;
  /// Holds the assignments' bytes.
  Arena arena;
};

/// A batch's values as the table will store them, row by row in the order of `Mapping::columns`.
/// Deletes have only their keys.
struct Records {
  size_t width = 0;
  std::vector<sql::Param> cells;
  Arena arena;

  /// Where a row lies in `text`, for a dialect that sends its values as SQL.
  struct Extent {
    size_t start = 0;
    size_t key_end = 0;
    size_t end = 0;
  };
  std::string text;
  std::vector<Extent> extents;

  [[nodiscard]] std::span<const sql::Param> row(size_t index) const { return {&cells[index * width], width}; }
};

using RowList = std::span<const uint32_t>;

/// The row that the table takes to have a record's key.
struct Match {
  uint32_t row = 0;
  /// That row's own spelling of the key.
  std::vector<std::string> key;
};

enum class Write {
  insert,   ///< The loaded columns and the restores.
  update,   ///< The loaded columns but for the key.
  revive,   ///< The same and the restores.
  respell,  ///< The same and the key.
  erase,
  mark,
};

/// The columns that a write sets: those of `Mapping::columns` from `first` on, then `constants`.
struct Written {
  size_t first = 0;
  std::span<const Assignment> constants;

  static Written by(Write write, const Mapping& mapping) {
    switch (write) {
      case Write::update: return {mapping.key_width, {}};
      case Write::revive: return {mapping.key_width, mapping.restores};
      case Write::erase: return {mapping.columns.size(), {}};
      case Write::mark: return {mapping.columns.size(), mapping.marks};
      default: return {0, mapping.restores};
    }
  }
};

/// Why a table took none of the rows of a statement.
struct Refusal {
  std::string reason;
  bool is_duplicate = false;

  /// Throws `error` unless the rows are to blame for it.
  static Refusal from(const sql::SqlError& error) {
    const bool is_duplicate = error.cause() == sql::SqlError::Cause::duplicate;
    if (!is_duplicate && error.cause() != sql::SqlError::Cause::bad_data) throw error;
    return {error.what(), is_duplicate};
  }
};

/// One load's hold on a table, in one dialect. It knows how to say things; the sink decides what to say.
class Table {
 public:
  virtual ~Table() = default;

  [[nodiscard]] virtual sql::Dialect dialect() const = 0;
  /// As a statement would name it.
  [[nodiscard]] virtual const std::string& quoted_name() const = 0;

  /// Nothing if the table is missing. Throws if it cannot undo a write.
  virtual std::optional<TableShape> describe() = 0;
  virtual void create(const Schema& schema, std::span<const size_t> key) = 0;

  /// Precedes all that follows. `mapping` stays alive for as long as those are called.
  virtual void bind(const Mapping& mapping) = 0;

  /// Readies one row for sending, or says why it is too large. Thread-safe.
  [[nodiscard]] virtual std::optional<std::string> render(Records& records, uint32_t row) const = 0;

  /// Spares rows that are probably new their lookups, outside `transact`. It gives up at any obstacle, and returns the
  /// rows that it did not insert.
  virtual std::vector<uint32_t> insert_new(const Records& records, RowList rows) = 0;

  /// Runs `work`, perhaps more than once, so that it takes effect whole or not at all.
  virtual void transact(const std::function<void()>& work) = 0;

  /// How many of the first `rows` one statement can carry: at least one.
  [[nodiscard]] virtual size_t capacity(const Records& records, RowList rows) const = 0;

  /// These take no more rows than `capacity`. `find` keeps others from changing the rows that it gives, and every write
  /// but an insert is for those rows only.
  virtual void find(const Records& records, RowList rows, std::vector<Match>& matches) = 0;
  virtual std::optional<Refusal> write(Write write, const Records& records, RowList rows) = 0;

  /// For a load that appends, which is one transaction: enters it in the ledger, and returns its ticket.
  virtual std::string seal(const std::string& delivery) = 0;

  virtual void commit() = 0;
};

}  // namespace sluice::connectors::tables
