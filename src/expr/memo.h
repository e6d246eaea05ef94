#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "expr/program.h"
#include "record/batch.h"

namespace sluice::expr {

/// Remembers an expression's results by its inputs, since filters and routes read columns with few distinct values.
/// It is bounded, and rests while it rarely hits.
class Memo {
 public:
  /// Fills the results that it knows, copying them to `arena`, and sets `misses` to the other rows.
  void recall(const Inputs& inputs, std::span<Value> results, Arena& arena, Selection& misses);

  void remember(const Inputs& inputs, const Selection& rows, std::span<const Value> results);

 private:
  /// A value, with a digest that for short values is the whole of it.
  struct Cell {
    uint64_t digest;
    Value value;
  };

  template <size_t FixedWidth>
  void look_up(const Inputs& inputs, std::span<Value> results, Arena& arena, Selection& misses);
  /// The slot that holds this row's inputs, or the empty one where they belong.
  template <size_t FixedWidth>
  uint32_t& slot_of(const Inputs& inputs, size_t row);
  void review(size_t lookups, size_t misses);

  /// Zero, or one more than the place in `cells_` of an entry: its inputs and then its result.
  std::vector<uint32_t> slots_;
  std::vector<Cell> cells_;
  Arena bytes_;
  size_t entries_ = 0;
  size_t byte_count_ = 0;

  size_t lookups_ = 0;
  size_t misses_ = 0;
  size_t rows_to_rest_ = 0;
};

}  // namespace sluice::expr
