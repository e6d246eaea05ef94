#include "run/past_runs.h"

#include <algorithm>

#include "job/zone.h"
#include "store/run_history.h"

namespace sluice::run {
namespace {

using safeguard::Verdict;

Verdict verdict_of(const store::PastLoad& load, bool is_exempt) {
  if (load.status == store::Status::rolled_back && load.tripped && !is_exempt) return Verdict::incident;
  if (load.status == store::Status::rolled_back || load.status == store::Status::held) return Verdict::unclear;
  if (is_exempt) return Verdict::exempt;
  return load.was_held ? Verdict::approved : Verdict::ordinary;
}

void mark_undone(std::vector<safeguard::PastRun>& runs) {
  const auto last_load = std::find_if(runs.rbegin(), runs.rend(), [](const safeguard::PastRun& past) {
    return past.facts.run.changes != 0 && past.verdict != Verdict::incident && past.verdict != Verdict::unclear;
  });
  if (last_load != runs.rend() && last_load->verdict != Verdict::exempt) last_load->verdict = Verdict::incident;
}

}  // namespace

std::vector<safeguard::PastRun> past_runs(store::Database& store, const job::Job& job, const job::Load& load,
                                          safeguard::Day first) {
  const job::Zone zone(job.timezone);
  std::vector<safeguard::PastRun> runs;
  for (const store::PastLoad& stored :
       store.get(store::past_loads, job.name, load.name, Instant(zone.start_of(first)))) {
    const std::optional<safeguard::Facts> facts = safeguard::Facts::decode(stored.facts);
    safeguard::PastRun past{stored.run, verdict_of(stored, !facts || facts->is_first_attempt), stored.baseline,
                            facts.value_or(safeguard::Facts{})};
    past.facts.day = zone.day_of(std::chrono::floor<std::chrono::seconds>(stored.started));
    if (stored.command == "undo" && stored.status == store::Status::loaded) mark_undone(runs);
    runs.push_back(std::move(past));
  }
  return runs;
}

uint64_t recent_peak(store::Database& store, const job::Job& job, const job::Load& load, safeguard::Day today,
                     uint64_t records) {
  if (!load.limits.max_shrink || load.limits.max_shrink->is_off()) return 0;
  safeguard::RecentPeak peak;
  for (const safeguard::PastRun& past : past_runs(store, job, load, today - safeguard::shrink_window)) peak.add(past);
  return peak.at(today, records, load.limits.waivers);
}

}  // namespace sluice::run
