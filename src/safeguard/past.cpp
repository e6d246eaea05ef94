#include "safeguard/past.h"

#include <algorithm>

#include "safeguard/judge.h"

namespace sluice::safeguard {

void RecentPeak::add(const PastRun& past) {
  if (past.verdict == Verdict::approved || past.verdict == Verdict::exempt) {
    restarted_by_ = past.run;
    return restart();
  }
  Largest& largest = by_day_[past.facts.day];
  if (past.records >= largest.records) largest = {past.records, past.run};
}

std::set<int64_t> RecentPeak::runs() const {
  std::set<int64_t> runs;
  if (restarted_by_ != 0) runs.insert(restarted_by_);
  for (const auto& entry : by_day_) runs.insert(entry.second.run);
  return runs;
}

uint64_t RecentPeak::at(Day today, uint64_t records, std::span<const Waiver> waivers) const {
  Day before = today - shrink_window;
  for (const Waiver& waiver : waivers) {
    if (waiver.max_shrink && waiver.until < today) before = std::max(before, waiver.until);
  }
  for (auto day = by_day_.upper_bound(before); day != by_day_.end(); ++day)
    records = std::max(records, day->second.records);
  return records;
}

std::vector<const PastRun*> replay(const Limits& limits, std::span<const PastRun> history) {
  std::vector<const PastRun*> held;
  RecentPeak peak;
  for (const PastRun& past : history) {
    Facts facts = past.facts;
    facts.recent_peak = peak.at(facts.day, past.records, limits.waivers);
    peak.add(past);
    if (past.verdict == Verdict::exempt || judge(limits, facts).empty()) continue;
    held.push_back(&past);
    if (past.verdict == Verdict::ordinary) peak.restart();
  }
  return held;
}

}  // namespace sluice::safeguard
