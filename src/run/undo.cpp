#include "run/undo.h"

#include <algorithm>

#include "base/text.h"
#include "diff/entry.h"
#include "diff/segment_reader.h"
#include "run/family.h"
#include "run/latest_run.h"
#include "store/controls.h"
#include "store/corrections.h"
#include "store/dropped.h"

namespace sluice::run {
namespace {

/// The changes that may have reached the destination, or 0. To reverse one that did not does nothing.
store::BlobId reached(const store::LoadRecord& load) { return load.in_doubt > 0 ? load.change_set : load.arrived; }

/// False if it only sent records again, as a resync does.
bool changed_anything(const store::Blobs& blobs, const store::LoadRecord& load) {
  if (reached(load) == 0) return false;
  if (reached(load) == store::dropped_blob) return true;
  const diff::ChangeSet changes = diff::ChangeSet::load(blobs, reached(load));
  const ChangeCounts counts = changes.count(changes.all());
  if (counts.inserts + counts.deletes > 0) return true;
  const diff::Segments updates(&changes.updates(), 1);
  const Bitmap live = diff::live_positions(updates);
  const diff::RowCodec codec(changes.layout.schema);
  bool differs = false;
  for (const diff::Stretch& page : diff::find_stretches(updates, live, 1)) {
    diff::read_rows(blobs, page, live, codec,
                    [&](const diff::StoredRows& found) { differs = found.rows != found.old_rows; });
    if (differs) break;
  }
  return differs;
}

/// The old record of each change, or the deletion of its new one if it had none.
Batch reversed(const Changes& changes) {
  Batch records = changes.records();
  const auto is_insert = [&](size_t row) { return changes.ops[row] == Op::insert; };
  for (size_t index = 0; index < changes.before.width(); ++index) {
    const std::span<Value> column = records.replace_column(index);
    for (size_t row = 0; row < column.size(); ++row)
      column[row] = (is_insert(row) ? changes.after : changes.before).at(row, index);
  }
  for (size_t row = 0; row < changes.size(); ++row)
    records.marks.push_back(is_insert(row) ? Mark::deleted : Mark::none);
  return records;
}

/// What the undone load itself has left pending goes with it.
bool is_owed_later_changes(const diff::Baseline& baseline, const diff::ChangeSet& undone) {
  return std::ranges::any_of(baseline.owed, [&](const diff::Segment& owed) {
    return std::ranges::count(undone.segments, owed.entries, &diff::Segment::entries) == 0;
  });
}

std::string_view next_run_of(const job::Job& job) {
  if (job.extract.origin->has_cursor())
    return "the next run reads the whole source, and brings these changes back unless that has been mended";
  if (job.extract.coverage == Coverage::delta)
    return "the feed has only what is new, so these changes come back only if it sends them again";
  return "the next run brings these changes back, unless the source or the config has been mended";
}

}  // namespace

Undo::Undo(const Environment& environment, const job::Job& job, int64_t pinned, store::Blobs& scratch)
    : environment_(environment), job_(job), targets_(find_targets(scratch)) {
  if (targets_.empty()) fail("job \"{}\" has no load that changed anything, so there is nothing to undo.", job.name);
  const store::RunRecord& any = targets_.begin()->second;
  const auto own = targets_.find(job.name);
  run_ = own == targets_.end() ? any.top_run() : own->second.id;
  if (pinned != 0 && pinned != run_ && pinned != any.top_run())
    fail("the last load of job \"{}\" is run {}, not run {}. Only the last can be undone.", job.name, run_, pinned);
  for (const auto& target : targets_) store::require_kept_changes(target.second);
  for (const std::string& child : children_that_run(environment, job).paused) {
    const auto is_target = [&](const job::Job* member) { return targets_.contains(member->name); };
    if (std::ranges::none_of(environment.catalog.family_of(environment.catalog.job(child)), is_target)) continue;
    fail("run {0} also loaded \"{1}\", which is paused. Run `sluice job resume {1}` first.", run_, child);
  }
  const auto latest = find_latest_run(environment.store, job.name, [&](const store::RunRecord& run) {
    return run.command == "undo" || run.started <= any.started;
  });
  if (latest && latest->command == "undo" && latest->id > any.top_run()) earlier_ = latest->id;

  correction_.emplace(environment, job, "undo", [this](const Staging& staging) { return stage(staging); }, scratch);
  if (correction_->is_empty()) fail_as_empty();
}

std::map<std::string, store::RunRecord> Undo::find_targets(const store::Blobs& blobs) const {
  std::map<std::string, store::RunRecord> targets;
  std::pair<Instant, int64_t> newest;
  for (const job::Job* member : environment_.catalog.family_of(job_)) {
    auto run = find_latest_run(environment_.store, member->name, [&](const store::RunRecord& past) {
      return !store::is_correction(past) && std::ranges::any_of(past.loads, [&](const store::LoadRecord& load) {
        return changed_anything(blobs, load);
      });
    });
    if (!run) continue;
    newest = std::max(newest, {run->started, run->top_run()});
    targets.emplace(member->name, std::move(*run));
  }
  std::erase_if(targets, [&](const auto& target) { return target.second.top_run() != newest.second; });
  return targets;
}

std::vector<StagedLoad> Undo::stage(const Staging& staging) {
  // Under the leases, a load may have come between.
  if (staging.run.id != 0 && &staging.job == &job_ &&
      !std::ranges::equal(find_targets(staging.blobs), targets_,
                          [](const auto& one, const auto& other) { return one.second.id == other.second.id; })) {
    fail("run {} is no longer the last load, so nothing was undone.", run_);
  }
  std::vector<StagedLoad> staged;
  const auto target = targets_.find(staging.job.name);
  if (target == targets_.end()) return staged;
  for (const store::LoadRecord& loaded : target->second.loads) {
    if (reached(loaded) == 0) continue;
    if (auto load = stage_load(staging, loaded)) add_correction(staging, std::move(*load), staged);
  }
  if (!staged.empty()) note(staging.job, std::string(next_run_of(staging.job)));
  return staged;
}

std::optional<StagedLoad> Undo::stage_load(const Staging& staging, const store::LoadRecord& loaded) {
  const auto say = [&](std::string_view text) {
    note(staging.job, fmt::format("load \"{}\" {}", loaded.name, text));
    return std::nullopt;
  };
  const job::Load* load = staging.job.find_load(loaded.name);
  if (load == nullptr || !load->enabled) return say("is not undone, as it has been removed or disabled");
  const connectors::Traits traits = load->destination->traits();
  if (traits.irrevocable || traits.acts) return say("cannot be undone: what it sent cannot be taken back");
  if (loaded.first_load) return say("is not undone, as that was its first load");
  const store::BaselineRecord* stored = usable_baseline(staging.baselines, *load);
  if (stored == nullptr) return say("is not undone, as its place or key has changed since");

  StagedLoad staged{.load = load, .baseline = current_baseline(staging.blobs, *stored)};
  diff::ChangeSet changes = diff::ChangeSet::load(staging.blobs, reached(loaded));
  staged.changes = replay_changes(staging, staged, changes, reversed);
  const ChangeCounts counts = staged.changes.count(staged.changes.all());
  if (counts.deletes > 0 && counts.deletes == staged.baseline.records() && counts.inserts == 0)
    return say("is not undone, as that was its first load into an empty destination");

  if (const size_t staying = staged.changes.lingering.count(); staying > 0)
    say(fmt::format("sends no deletes, so it keeps the {} that it inserted", counted(staying, "record")));
  if (counts.inserts > 0 && !changes.deletes().ids.empty())
    say("inserts the deleted records anew, so the destination gives them new ids");
  staged.changes.keeps_owed = is_owed_later_changes(staged.baseline, changes);
  if (staged.changes.keeps_owed && leaves_pending(staging.job) && earlier_ == 0)
    say("keeps the pending changes of a later run, which the next run sends");
  return staged;
}

void Undo::note(const job::Job& job, const std::string& text) {
  const std::string line = &job == &job_ ? text : fmt::format("{}: {}", job.name, text);
  if (std::ranges::count(notes_, line) == 0) notes_.push_back(line);
}

void Undo::fail_as_empty() const {
  if (earlier_ != 0)
    fail("run {} has already been undone, by run {}. Only the last load can be undone.", run_, earlier_);
  fail("nothing of run {} can be undone{}{}.", run_, notes_.empty() ? "" : ": ", join(notes_, "; "));
}

Result Undo::load(const store::Decider& decider) {
  Result result =
      correction_->load(decider, fmt::format("took back run {}, and paused the job", run_),
                        [&](sql::Connection& transaction) { store::pause_job(transaction, job_.name, true); });
  result.warnings.insert(result.warnings.end(), notes_.begin(), notes_.end());
  return result;
}

}  // namespace sluice::run
