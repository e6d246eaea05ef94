#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "record/value.h"

namespace sluice::connectors::tables {

/// A value of a cursor column, as a number that orders it.
struct Position {
  /// These are bits, so that a mark can hold all that it has met.
  enum Form : uint8_t { integer = 1, day = 2, wall_time = 4, instant = 8 };

  /// That of NULL, empty text, a zero date and an infinite one. No cursor ever passes it.
  static constexpr int64_t nowhere = std::numeric_limits<int64_t>::max();

  /// An integer itself, or microseconds since 1970. A time that names no zone is counted as if it were in UTC.
  int64_t at = nowhere;
  unsigned form = 0;

  /// Nothing if it is neither a whole number nor a time that starts with its ISO date.
  static std::optional<Position> of(Value value);
};

/// The checkpoint of an extract with a `cursor`.
struct CursorMark {
  std::string column;
  /// A hash of the database, the table or query, and the column. 0 suits any.
  uint64_t source = 0;
  unsigned forms = 0;
  /// The highest position that was read, of those that did not lie in the future.
  std::optional<int64_t> high;

  // The rest is for a job with no key. It has had all the rows below `floor`, but for some at the positions `owed`.
  // Of the rows at or above `floor` and at those positions, it has had those whose hashes are `seen`. Both are sorted.
  std::optional<int64_t> floor;
  std::vector<int64_t> owed;
  std::vector<uint64_t> seen;
  /// The columns that were hashed.
  std::vector<std::string> identity;

  /// "" gives a mark that is before every row.
  static CursorMark decode(std::string_view checkpoint);
  [[nodiscard]] std::string encode() const;

  [[nodiscard]] bool is_time() const { return (forms & Position::integer) == 0; }
  /// `high` as people read it, or "".
  [[nodiscard]] std::string high_text() const;
};

}  // namespace sluice::connectors::tables
