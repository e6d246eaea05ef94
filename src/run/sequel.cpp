#include "run/sequel.h"

#include <algorithm>

#include "run/correction.h"
#include "run/family.h"
#include "run/latest_run.h"
#include "store/corrections.h"

namespace sluice::run {
namespace {

std::optional<store::RunRecord> last_run_with_loads(store::Database& store, const std::string& job) {
  return find_latest_run(store, job, [](const store::RunRecord& run) {
    return !run.loads.empty() && run.status != store::Status::rolled_back;
  });
}

bool was_approved(const store::RunRecord& run) { return !run.decided_by.empty() && !store::is_correction(run); }

/// The job's approved run or its last sequel. None if the decision did not cover the job, or a later run has done the
/// work: the frozen changes must not replace newer ones.
std::optional<store::RunRecord> run_to_finish(const Staging& staging, const Decision& decision) {
  store::Database& store = staging.environment.store;
  const auto approved = std::ranges::find_if(decision.runs, [&](int64_t id) {
    const auto run = store.get(store::find_run, id);
    return run && run->job == staging.job.name;
  });
  if (approved == decision.runs.end()) return {};
  auto last = last_run_with_loads(store, staging.job.name);
  if (!last || last->id == *approved || last->command == sequel_command) return last;
  if (last->status != store::Status::loaded)
    fail("the rest of run {} was not sent, because run {} has come between. Run the job again.", *approved, last->id);
  staging.journal.warn(fmt::format("run {} has loaded since, so nothing is left of run {}", last->id, *approved));
  return {};
}

Batch as_approved(const Changes& changes) {
  Batch records = changes.records();
  for (const Op op : changes.ops) records.marks.push_back(op == Op::remove ? Mark::deleted : Mark::none);
  return records;
}

StagedLoad stage_rest(const Staging& staging, const store::LoadRecord& record) {
  const job::Load* load = staging.job.find_load(record.name);
  const bool is_same = load != nullptr && load->enabled && load->definition == record.definition;
  const store::BaselineRecord* stored = is_same ? usable_baseline(staging.baselines, *load) : nullptr;
  if (stored == nullptr) {
    fail("the rest of the approved changes was not sent, because load \"{}\" has changed. Run the job again.",
         record.name);
  }
  StagedLoad staged{.load = load, .baseline = current_baseline(staging.blobs, *stored)};
  diff::ChangeSet frozen = diff::ChangeSet::load(staging.blobs, record.change_set);
  staged.changes = replay_changes(staging, staged, frozen, as_approved);
  staged.changes.reach = stored->reach;
  staged.changes.stays_pending = frozen.stays_pending;
  staged.changes.keeps_owed = !staged.baseline.unapproved.empty();
  return staged;
}

}  // namespace

bool is_unfinished_approval(const store::RunRecord& run) {
  return was_approved(run) && std::ranges::any_of(run.loads, [](const store::LoadRecord& load) {
           return load.status == store::Status::failed || load.status == store::Status::running;
         });
}

std::vector<store::RunRecord> unfinished_approval(const Environment& environment, const job::Job& job,
                                                  const Decision& decision) {
  if (decision.child == job.parent.empty() || held_relative(environment, job) != 0 ||
      environment.store.get(store::find_job, job.name).held_run != 0) {
    return {};
  }
  std::vector<store::RunRecord> runs;
  for (const job::Job* member : decision.child ? std::vector{&job} : environment.catalog.family_of(job)) {
    auto last = last_run_with_loads(environment.store, member->name);
    if (last && was_approved(*last)) runs.push_back(std::move(*last));
  }
  if (std::ranges::none_of(runs, is_unfinished_approval)) runs.clear();
  return runs;
}

Result load_sequel(Turn& turn, const job::Job& job, const Decision& decision, Occasion occasion) {
  occasion.is_approved = true;
  occasion.alone = decision.child;
  occasion.stage = [&](const Staging& staging) {
    std::vector<StagedLoad> staged;
    const std::optional<store::RunRecord> unfinished = run_to_finish(staging, decision);
    if (!unfinished) return staged;
    staging.run.decided_by = unfinished->decided_by;
    staging.run.decision_reason = unfinished->decision_reason;
    for (const store::LoadRecord& record : unfinished->loads) {
      if (record.status != store::Status::loaded) add_correction(staging, stage_rest(staging, record), staged);
    }
    return staged;
  };
  turn.set_timeout(job.timeout);
  return synchronise(turn, job, occasion, {});
}

}  // namespace sluice::run
