#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "record/batch.h"
#include "record/schema.h"

namespace sluice::diff {

/// A row as it is stored, with its length in front. It lies in a Buffer. An empty one stands for "no record".
using Row = std::string_view;

/// The row that starts at `start`.
inline Row row_at(const char* start) { return {start, sizeof(uint32_t) + plain_at<uint32_t>(start)}; }

struct EncodedRows {
  Buffer bytes;
  std::vector<Row> rows;
};

/// Turns records into stored rows and back. Cells are stored in the order of their folded names, so that neither the
/// order nor the spelling of columns makes a difference. docs/store.md gives the format.
class RowCodec {
 public:
  explicit RowCodec(const Schema& schema);

  /// The folded names of the columns, in stored order.
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }

  [[nodiscard]] EncodedRows encode(const Batch& batch) const;

  /// The values point into `rows`, which the caller makes the batch keep.
  [[nodiscard]] Batch decode(std::span<const Row> rows) const;

  /// Rewrites rows that were stored with other columns. One that they lack becomes NULL.
  [[nodiscard]] EncodedRows convert(std::span<const Row> rows, const std::vector<std::string>& their_columns) const;

 private:
  std::vector<std::string> columns_;
  /// For each stored cell, its column in the schema.
  std::vector<size_t> order_;
};

}  // namespace sluice::diff
