#pragma once

#include "record/batch.h"
#include "record/schema.h"

namespace sluice {

/// A transformation bound to the schema of its input. Each thread has an instance of its own.
class Step {
 public:
  virtual ~Step() = default;

  /// The columns that it gives. One computed from a sensitive column is sensitive.
  [[nodiscard]] virtual const Schema& schema() const = 0;

  /// Records keep their `lines` and `deletions`. A fault in one record is a RecordError.
  virtual Batch apply(const Batch& input) = 0;
};

}  // namespace sluice
