#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/error.h"
#include "record/batch.h"
#include "record/schema.h"

namespace sluice {

/// What a record's absence from an extract means.
enum class Coverage {
  full,   ///< It is gone.
  delta,  ///< Nothing: only `Batch::marks` delete.
};

/// Raw input that is yet to be decoded. It is called once, on any thread, beside others, while its source is alive.
using Piece = std::function<Batch()>;

/// One extract in progress. Any doubt that it is whole must throw, since a record that is missed becomes a delete.
class Source {
 public:
  virtual ~Source() = default;

  /// Has no columns if the source holds no records and so cannot name any, as an empty JSON array.
  [[nodiscard]] virtual const Schema& schema() const = 0;

  /// The next piece, or an empty one once the source has proved that it gave everything. Calls come one at a time,
  /// so costly work belongs in the piece.
  virtual Piece next() = 0;

  /// Names one of `Batch::lines` for a message: "students.csv:4182", "table users, row 97". Thread-safe.
  [[nodiscard]] virtual std::string locate(uint32_t line) const = 0;

  /// A source that finds, on being opened, that it has only some of the records says so here. Its job's settings can
  /// make any source a delta.
  [[nodiscard]] virtual Coverage coverage() const { return Coverage::full; }

  /// Where the next extract should resume, asked after the last piece. It is kept once the changes are loaded.
  [[nodiscard]] virtual std::string checkpoint() const { return {}; }
};

/// A fault in one record, thrown by code that does not know the source. The run adds the place.
class RecordError : public Error {
 public:
  RecordError(uint32_t line, const std::string& message) : Error(message), line_(line) {}

  [[nodiscard]] uint32_t line() const { return line_; }

 private:
  uint32_t line_;
};

}  // namespace sluice
