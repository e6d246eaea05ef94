#pragma once

#include <span>
#include <string>
#include <vector>

#include "diff/change_set.h"
#include "run/decision.h"

namespace sluice::run {

/// What an approval makes of one load's held changes.
struct Portion {
  std::string job;
  std::string load;
  /// Change numbers.
  Bitmap unapproved;
  Bitmap deferred;
  Instant due;
  /// The changes that go now, and those that are not approved.
  ChangeCounts loaded;
  ChangeCounts left;
  /// Why none of them is approved, if that is not plain; or "".
  std::string note;
};

/// One for each load of each run, in order. Throws a UsageError if the decision does not suit them. The runs' jobs need
/// not be in the catalog.
std::vector<Portion> apportion(const Environment& environment, std::span<const store::RunRecord> held,
                               const Decision& decision);

/// "5 inserts, 1 update, 0 deletes".
std::string counts_in_words(const ChangeCounts& counts);

}  // namespace sluice::run
