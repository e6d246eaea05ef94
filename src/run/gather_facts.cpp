#include "run/gather_facts.h"

#include <algorithm>

#include "diff/change_reader.h"
#include "run/day_count.h"
#include "run/fit_limits.h"
#include "run/past_runs.h"
#include "safeguard/census.h"
#include "safeguard/judge.h"

namespace sluice::run {
namespace {

void take_census(const Staging& staging, const StagedLoad& staged, const safeguard::Limits& limits,
                 safeguard::Facts& facts) {
  const diff::ChangeSet& changes = staged.changes;
  const auto reader = [&](diff::Segments segments, Bitmap wanted) {
    return diff::ChangeReader(staging.blobs, changes.layout, segments, std::move(wanted), diff::Order::stored,
                              staging.threads);
  };
  safeguard::Census census(limits, changes.layout.schema, safeguard_context(staging));
  Bitmap wanted = changes.fresh;
  if (!census.has_groups()) wanted &= Bitmap::range(changes.first_update(), changes.first_delete());
  if (wanted.empty()) return;
  reader(changes.segments, std::move(wanted)).read([&](const diff::NumberedChanges& batch) {
    return census.add(batch.changes);
  });
  facts.soft_deletes = census.soft_deletes();
  facts.columns = census.columns();
  facts.groups = census.groups();
  if (!safeguard::needs_group_sizes(limits, facts)) return;

  const diff::Segments baseline = staged.baseline.segments;
  const Bitmap measured = facts.is_scoped ? changes.scoped | changes.removed : diff::live_positions(baseline);
  reader(baseline, measured).read([&](const diff::NumberedChanges& batch) {
    return census.add_baseline(batch.changes.records());
  });
  facts.groups = census.groups();
}

safeguard::Tally count_earlier_today(const Staging& staging, const diff::ChangeSet& changes,
                                     const store::LoadRecord& record) {
  const store::BaselineRecord* stored = store::find_load(staging.baselines, record.name);
  store::BaselineRecord baseline = stored == nullptr || record.first_load ? store::BaselineRecord{} : *stored;
  baseline.records = record.baseline;
  const store::DayCount today = day_count(baseline, changes, staging.run.started, staging.job.timezone);
  return {changes.in_scope == 0 ? record.baseline : today.opening, today.deletes, today.changes, today.inserts};
}

}  // namespace

safeguard::Facts gather_facts(const Staging& staging, const StagedLoad& staged, const store::LoadRecord& record,
                              const safeguard::Limits& limits) {
  const diff::ChangeSet& changes = staged.changes;
  const ChangeCounts fresh = changes.count(changes.fresh);
  // The first records of a new term have only the whole baseline to be measured against.
  const bool is_scoped = changes.in_scope > 0;
  safeguard::Facts facts{
      .run = {is_scoped ? *changes.in_scope : record.baseline, fresh.deletes, fresh.total(), fresh.inserts},
      .is_scoped = is_scoped,
      .is_stream = staging.job.kind == job::JobKind::realtime,
      .is_first_attempt = staged.is_first_attempt,
      .left = record.baseline + changes.inserts().live() - record.deleted,
      .day = safeguard::parse_day(format_time(staging.run.started, "%Y-%m-%d", staging.job.timezone))};
  if (facts.is_first_attempt) return facts;

  facts.earlier_today = count_earlier_today(staging, changes, record);
  facts.recent_peak = recent_peak(staging.environment.store, staging.job, *staged.load, facts.day, record.baseline);
  take_census(staging, staged, limits, facts);
  facts.run.deletes += facts.soft_deletes;
  // Those that `protect` has left out count, or one protected record would let an empty feed take all the others.
  uint64_t deleted = changes.deletes().size - record.postponed;
  // A delete that falls due may be from another scope.
  if (is_scoped) deleted = std::min<uint64_t>(deleted, (changes.removed & changes.scoped).count());
  facts.empties = deleted + facts.soft_deletes >= facts.run.baseline && fresh.inserts == 0;
  return facts;
}

}  // namespace sluice::run
