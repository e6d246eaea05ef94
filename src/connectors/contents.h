#pragma once

#include "record/source.h"

namespace sluice::connectors {

/// What a destination holds, as records with the columns of a load's layout. It spells each value in one way, so that
/// two are equal exactly if the destination takes them for the same.
class Contents : public Source {
 public:
  /// Records as they would be read back after being loaded. It is given every record that is expected before the
  /// first `next`. Thread-safe.
  [[nodiscard]] virtual Batch as_held(const Batch& loaded) const = 0;

  /// Whether keys that differ only in the letter case of this column name one record.
  [[nodiscard]] virtual bool ignores_case(size_t /*column*/) const { return false; }
};

}  // namespace sluice::connectors
