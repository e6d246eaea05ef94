#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "formats/scan.h"
#include "record/batch.h"

namespace sluice::formats {

/// A batch to encode, which knows the values that cannot simply be copied.
class FlaggedBatch {
 public:
  struct Column {
    const Value* values;
    /// As `flag_values` sets them.
    const uint8_t* flags;
  };

  FlaggedBatch(const Batch& batch, char special) : flags_(batch.rows() * batch.width()) {
    columns_.reserve(batch.width());
    for (size_t index = 0; index < batch.width(); ++index) {
      uint8_t* flags = flags_.data() + index * batch.rows();
      const ValueSizes sizes = flag_values(batch.column(index), special, flags);
      sizes_.all += sizes.all;
      sizes_.flagged += sizes.flagged;
      columns_.push_back({batch.column(index).data(), flags});
    }
  }

  [[nodiscard]] std::span<const Column> columns() const { return columns_; }

  /// The most bytes that the values need, if each may gain `per_value` and the flagged ones grow by `factor`.
  [[nodiscard]] size_t room(size_t per_value, size_t factor) const {
    return sizes_.all + sizes_.flagged * (factor - 1) + flags_.size() * per_value;
  }

 private:
  std::vector<uint8_t> flags_;
  std::vector<Column> columns_;
  ValueSizes sizes_;
};

}  // namespace sluice::formats
