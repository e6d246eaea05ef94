#include "run/spare.h"

#include <algorithm>

#include "base/text.h"
#include "diff/find_changes.h"
#include "run/fit_limits.h"
#include "safeguard/census.h"

namespace sluice::run {
namespace {

using diff::Absence;

/// Null if the record has none.
Absence* find_absence(std::vector<Absence>& absences, const diff::Entry& entry) {
  const auto key = Absence{entry}.key();
  const auto found = std::ranges::lower_bound(absences, key, {}, &Absence::key);
  return found != absences.end() && found->key() == key ? &*found : nullptr;
}

/// Calls `visit(number, absence)` for each of some deletes. One that has no absence gets one that begins `now`.
void for_each_absence(const store::Blobs& blobs, diff::ChangeSet& changes, const Bitmap& deletes, Instant now,
                      const std::function<void(size_t, Absence&)>& visit) {
  std::vector<Absence>& absences = changes.absences;
  std::vector<Absence> added;
  diff::for_each_entry(blobs, changes.segments, deletes, [&](size_t number, const diff::Entry& entry) {
    Absence* known = find_absence(absences, entry);
    visit(number, known != nullptr ? *known : added.emplace_back(Absence{{entry.key_high, entry.key_low}, now}));
  });
  absences.insert(absences.end(), added.begin(), added.end());
  std::ranges::sort(absences, {}, &Absence::key);
}

void spare_protected(const Staging& staging, StagedLoad& staged, store::LoadRecord& record) {
  if (!staged.load->limits.protect) return;
  const auto protect = fitted_limits(staging, staged).protect;
  if (!protect) return;
  diff::ChangeSet& changes = staged.changes;
  const expr::Context context = safeguard_context(staging);
  const Bitmap wanted = changes.all() - Bitmap::range(0, changes.first_update());
  const auto select = [&](const Changes& batch) {
    return safeguard::find_protected(protect->value, batch, changes.layout.schema, context);
  };
  staging.blobs.flush();
  const Bitmap spared = diff::find_changes(staging.blobs, changes, wanted, select, staging.threads);
  if (spared.empty()) return;

  const ChangeCounts counts = changes.count(spared);
  changes.leave_out(spared);
  record.spared = counts.total();
  staging.journal.warn(fmt::format("{}: left out {} and {} of records that `protect` covers", staged.load->label(),
                                   counted(counts.updates, "update"), counted(counts.deletes, "delete")),
                       staged.load->agent);
}

void postpone_deletes(const Staging& staging, StagedLoad& staged, store::LoadRecord& record) {
  diff::ChangeSet& changes = staged.changes;
  const Milliseconds grace = staged.load->limits.grace.value_or(Milliseconds{});
  if (grace == Milliseconds{} && changes.absences.empty()) return;

  const Instant now = staging.run.started;
  const size_t earlier = changes.absences.size();
  Bitmap waiting;
  Instant first_due = Instant::max();
  for_each_absence(staging.blobs, changes, changes.delete_numbers(), now, [&](size_t number, const Absence& absence) {
    const bool is_deferred = absence.approved_for != Instant{};
    // One that was cleared before, and did not arrive, has had its wait.
    if (!is_deferred && (grace == Milliseconds{} || !changes.fresh.has(number))) return;
    if (is_deferred) changes.fresh.remove(number);
    const Instant due = is_deferred ? absence.approved_for : absence.since + grace;
    if (due <= now) return;
    waiting.add(number);
    first_due = std::min(first_due, due);
  });
  changes.leave_out(waiting);
  record.postponed = waiting.count();

  const bool would_only_repeat = staging.job.kind == job::JobKind::realtime && changes.absences.size() == earlier;
  if (waiting.empty() || would_only_repeat) return;
  staging.journal.warn(fmt::format("{}: postponed {}; the first falls due on {} if its record is still missing",
                                   staged.load->label(), counted(record.postponed, "delete"),
                                   format_time(first_due, "%Y-%m-%d at %H:%M %Z", staging.job.timezone)),
                       staged.load->agent);
}

/// Changes that do not come from the source say nothing on what is missing from it.
void keep_absences(const Staging& staging, StagedLoad& staged, store::LoadRecord& record) {
  const store::BaselineRecord* stored = store::find_load(staging.baselines, record.name);
  if (stored == nullptr || record.first_load) return;
  diff::ChangeSet& changes = staged.changes;
  changes.absences = current_baseline(staging.blobs, *stored).absences;
  if (changes.absences.empty()) return;

  Bitmap waiting;
  staging.blobs.flush();
  diff::for_each_entry(staging.blobs, changes.segments, changes.delete_numbers(),
                       [&](size_t number, const diff::Entry& entry) {
                         if (entry.line == diff::no_line && find_absence(changes.absences, entry) != nullptr)
                           waiting.add(number);
                       });
  changes.leave_out(waiting);
}

}  // namespace

void spare_changes(const Staging& staging, std::span<StagedLoad> staged, bool is_approved) {
  check_limits_fit(staging, staged);
  for (size_t i = 0; i < staged.size(); ++i) {
    store::LoadRecord& record = staging.run.loads[i];
    within(staged[i].load->label(), [&] { spare_protected(staging, staged[i], record); });
    (is_approved ? keep_absences : postpone_deletes)(staging, staged[i], record);

    const diff::ChangeSet& changes = staged[i].changes;
    if (record.spared == 0 && changes.absences.empty()) continue;
    record.change_set = changes.save(staging.blobs);
    set_counts(record, changes.count(changes.all()));
  }
}

void defer_deletes(const store::Blobs& blobs, StagedLoad& staged, const Bitmap& numbers, Instant due) {
  diff::ChangeSet& changes = staged.changes;
  const Bitmap deletes = numbers & changes.delete_numbers();
  for_each_absence(blobs, changes, deletes, due, [&](size_t, Absence& absence) { absence.approved_for = due; });
  changes.leave_out(deletes);
}

}  // namespace sluice::run
