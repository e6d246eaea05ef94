#pragma once

#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "connectors/contents.h"

namespace sluice::connectors::ldap {

/// A template cannot be read backwards. So these contents are told from the records that are expected: each comes back
/// as it is where the directory agrees with it.
class ExpectedContents : public Contents {
 public:
  explicit ExpectedContents(Schema schema) : schema_(std::move(schema)) {}

  [[nodiscard]] const Schema& schema() const final { return schema_; }
  [[nodiscard]] std::string locate(uint32_t line) const final { return "entry " + std::to_string(line); }

  [[nodiscard]] Batch as_held(const Batch& loaded) const final {
    const std::lock_guard lock(mutex_);
    if (has_begun_) return loaded;
    // Its bytes last only for this call.
    BatchBuilder copy(loaded.width());
    for (uint32_t row = 0; row < loaded.rows(); ++row) {
      for (const Value cell : cells_of(loaded, row)) copy.add(cell);
      copy.end_row(row + 1);
    }
    expected_.push_back(copy.take());
    return loaded;
  }

  Piece next() final {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(has_begun_, true)) begin(expected_);
    while (found_.rows() == 0) {
      if (!read_more()) return {};
    }
    return [batch = found_.take()] { return batch; };
  }

 protected:
  /// The records outlive this.
  virtual void begin(const std::vector<Batch>& expected) = 0;
  /// Passes some records to `add`, or returns false if there are no more.
  virtual bool read_more() = 0;

  void add(const std::vector<Value>& cells) {
    for (const Value cell : cells) found_.add(cell);
    found_.end_row(++count_);
  }

  static std::vector<Value> cells_of(const Batch& records, size_t row) {
    std::vector<Value> cells(records.width());
    for (size_t column = 0; column < cells.size(); ++column) cells[column] = records.at(row, column);
    return cells;
  }

 private:
  const Schema schema_;
  mutable std::mutex mutex_;
  mutable std::vector<Batch> expected_;
  bool has_begun_ = false;
  BatchBuilder found_{schema_.size()};
  uint32_t count_ = 0;
};

}  // namespace sluice::connectors::ldap
