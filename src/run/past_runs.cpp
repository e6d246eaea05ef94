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

bool limits_shrinking(const job::Load& load) { return load.limits.max_shrink && !load.limits.max_shrink->is_off(); }

safeguard::RecentPeak read_peak(store::Database& store, const job::Job& job, const job::Load& load,
                                safeguard::Day today) {
  safeguard::RecentPeak peak;
  for (const safeguard::PastRun& past : past_runs(store, job, load, today - safeguard::shrink_window)) peak.add(past);
  return peak;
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
  return limits_shrinking(load) ? read_peak(store, job, load, today).at(today, records, load.limits.waivers) : 0;
}

std::set<int64_t> runs_behind_peaks(store::Database& store, const job::Catalog& catalog, Instant now) {
  std::set<int64_t> runs;
  for (const auto& [name, job] : catalog.jobs) {
    for (const job::Load& load : job.loads) {
      if (!limits_shrinking(load)) continue;
      const safeguard::Day today = job::Zone(job.timezone).day_of(std::chrono::floor<std::chrono::seconds>(now));
      runs.merge(read_peak(store, job, load, today).runs());
    }
  }
  return runs;
}

}  // namespace sluice::run
