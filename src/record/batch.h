#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "record/value.h"

namespace sluice {

/// Stable storage for the bytes of values. Not thread-safe.
class Arena {
 public:
  Value copy(Kind kind, std::string_view bytes);
  Value copy(Value value) { return copy(value.kind, value.view()); }

 private:
  std::vector<Buffer> blocks_;
};

/// Row numbers within a batch, rising.
using Selection = std::vector<uint32_t>;

/// A few thousand records, column by column. Copies share their columns and bytes, so they are cheap.
///
/// Every value points into a Buffer or an Arena that the batch keeps, or is one of Value's constants. Readers rely on
/// that for the Buffer's slack, so a value must never point into a string.
class Batch {
 public:
  Batch() = default;
  explicit Batch(size_t rows) : rows_(rows) {}

  [[nodiscard]] size_t rows() const { return rows_; }
  [[nodiscard]] size_t width() const { return columns_.size(); }
  [[nodiscard]] std::span<const Value> column(size_t index) const { return {columns_[index].get(), rows_}; }
  [[nodiscard]] Value at(size_t row, size_t index) const { return columns_[index][static_cast<ptrdiff_t>(row)]; }

  /// Appends a column, or gives an existing one new storage. The caller fills every value.
  std::span<Value> add_column();
  std::span<Value> replace_column(size_t index);

  /// Drops the rows from `rows` on, for a reader that allocated for more than it found.
  void truncate(size_t rows);

  /// Keeps bytes alive for as long as this batch, or any made from it.
  void keep(std::shared_ptr<const void> owner) { owners_.push_back(std::move(owner)); }
  Arena& add_arena();

  [[nodiscard]] Batch select(std::span<const uint32_t> rows) const;
  [[nodiscard]] Batch project(std::span<const size_t> columns) const;

  /// Where each record starts in its source, counted from 1 and rising through the extract: its line in a text file,
  /// or its number. No two records share one. Empty where records do not come from a source.
  std::vector<uint32_t> lines;

  /// Only from a source that is not full: nonzero for each record that is a delete. Empty means none is.
  std::vector<uint8_t> deletions;

 private:
  size_t rows_ = 0;
  std::vector<std::shared_ptr<Value[]>> columns_;
  std::vector<std::shared_ptr<const void>> owners_;
};

/// Builds batches from values that arrive row by row, copying their bytes.
class BatchBuilder {
 public:
  explicit BatchBuilder(size_t width) : width_(width) {}

  /// Adds the next cell of the current row.
  void add(Value value) {
    bytes_ += value.size;
    cells_.push_back(arena_->copy(value));
  }
  void end_row(uint32_t line) { lines_.push_back(line); }

  [[nodiscard]] size_t rows() const { return lines_.size(); }
  /// Whether it holds enough rows or bytes to be passed on.
  [[nodiscard]] bool full() const { return rows() >= 2048 || bytes_ + cells_.size() * sizeof(Value) >= 1 << 20; }

  /// The rows so far. The builder is then empty.
  Batch take();

 private:
  size_t width_;
  size_t bytes_ = 0;
  std::vector<Value> cells_;
  std::vector<uint32_t> lines_;
  std::shared_ptr<Arena> arena_ = std::make_shared<Arena>();
};

}  // namespace sluice
