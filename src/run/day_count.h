#pragma once

#include <span>
#include <string>

#include "diff/change_set.h"
#include "store/baselines.h"
#include "store/runs.h"

/// What a load has changed in one calendar day, for the safeguard's daily limits.
namespace sluice::run {

/// A baseline's count for the day of `moment`, as it stands before `changes`. It is a new one if the day has turned.
store::DayCount day_count(const store::BaselineRecord& baseline, const diff::ChangeSet& changes, Instant moment,
                          const std::string& timezone);

/// Adds changes that have passed the safeguard, which has left `facts` in their LoadRecord.
void count_toward_day(store::DayCount& today, const diff::ChangeSet& changes, const std::string& facts);

/// Starts each daily count that `load` has tripped anew. Otherwise every later slice of a stream would hold again.
void renew_allowance(store::DayCount& today, std::span<const store::Trip> trips, const std::string& load);

}  // namespace sluice::run
