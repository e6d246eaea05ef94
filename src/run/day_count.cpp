#include "run/day_count.h"

#include <algorithm>

#include "base/text.h"
#include "safeguard/judge.h"

namespace sluice::run {

store::DayCount day_count(const store::BaselineRecord& baseline, const diff::ChangeSet& changes, Instant moment,
                          const std::string& timezone) {
  const std::string day = format_time(moment, "%Y-%m-%d", timezone);
  store::DayCount today = baseline.today.day == day ? baseline.today : store::DayCount{day, baseline.records};
  const uint64_t in_scope = changes.in_scope.value_or(0);
  const std::string scope = fmt::format("{:x}", changes.scope);
  if (in_scope == 0 || std::ranges::count(today.scopes, scope) != 0) return today;
  // Scopes may overlap, but they cannot have more than there is.
  today.opening = std::min((today.scopes.empty() ? 0 : today.opening) + in_scope, baseline.records + today.deletes);
  today.scopes.push_back(scope);
  return today;
}

void count_toward_day(store::DayCount& today, const diff::ChangeSet& changes, const std::string& facts) {
  // A scope's first records are not counted, as a load's are not.
  if (changes.in_scope == 0) return;
  const ChangeCounts fresh = changes.count(changes.fresh);
  today.deletes += fresh.deletes + safeguard::Facts::decode(facts).value_or(safeguard::Facts{}).soft_deletes;
  today.changes += fresh.total();
  today.inserts += fresh.inserts;
}

void renew_allowance(store::DayCount& today, std::span<const store::Trip> trips, const std::string& load) {
  for (const store::Trip& trip : trips) {
    if (trip.load != load) continue;
    if (trip.rule == "max_daily_deletes") today.deletes = 0;
    if (trip.rule == "max_daily_changes") today.changes = today.inserts = 0;
  }
}

}  // namespace sluice::run
