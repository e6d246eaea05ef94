#include "run/drift.h"

#include <algorithm>

#include "base/text.h"
#include "diff/differ.h"
#include "diff/segment_reader.h"
#include "run/family.h"
#include "run/latest_run.h"
#include "run/redact.h"
#include "run/shared_place.h"
#include "store/dropped.h"

namespace sluice::run {
namespace {

/// The last run that wrote there tells the columns, their types and, of a file with a date in its name, which one.
store::RunRecord last_writer(const Environment& environment, const Drift& drift) {
  auto run = find_latest_run(environment.store, drift.job->name, [&](const store::RunRecord& past) {
    const store::LoadRecord* load = find_load_record(past, drift.load->name);
    return load != nullptr && !store::has_dropped_changes(past) && load->change_set != 0 &&
           (load->status == store::Status::loaded || load->arrived != 0 || load->in_doubt > 0);
  });
  if (!run) fail("no run that is still kept has loaded it, so its columns are not known. Run the job first");
  return std::move(*run);
}

/// The records that the baseline does not vouch for.
Bitmap unsure_records(const Environment& environment, const store::Blobs& blobs, const store::BaselineRecord& stored,
                      const diff::Baseline& baseline) {
  Bitmap unsure = diff::positions_in(baseline.segments, &diff::Segment::in_doubt);
  const auto overwritten = read_overwrites(blobs, environment.store.get(store::held_blobs, stored.overwrite_holder()));
  if (overwritten.empty()) return unsure;
  for (const uint32_t position : diff::KeyIndex(blobs, baseline.segments, environment.threads).find(overwritten)) {
    if (position != diff::KeyIndex::absent) unsure.add(position);
  }
  return unsure;
}

void compare_destination(const Environment& environment, const store::BaselineRecord& stored, store::Blobs& scratch,
                         Drift& drift) {
  const job::Load& load = *drift.load;
  const store::RunRecord writer = last_writer(environment, drift);
  Layout layout = diff::ChangeSet::load(scratch, find_load_record(writer, load.name)->change_set).layout;
  const diff::Baseline baseline = current_baseline(scratch, stored);
  layout.schema.mark_sensitive(baseline.sensitive);
  layout = project_layout(layout, writable_columns(*drift.job, load, layout));
  const Bitmap unsure = unsure_records(environment, scratch, stored, baseline);
  drift.records = baseline.records();
  drift.in_doubt = unsure.count();
  drift.survey = hiding_values(drift.job->sensitive_columns(), [&] {
    connectors::RunInfo info = info_of(writer, *drift.job);
    info.oversight.stop = environment.hand_back;
    const auto contents = load.destination->read_back({.run = info, .load = load.name, .layout = layout});
    drift.exists = contents != nullptr;
    return take_survey(scratch, baseline.segments, unsure, layout, contents.get(), environment.threads);
  });
  if (!drift.has_drifted()) return;

  const auto baselines = environment.store.get(store::baselines_of_job, drift.job->name);
  const store::BaselineRecord* after = store::find_load(baselines, load.name);
  if (after == nullptr || after->manifest != stored.manifest || after->sending != stored.sending)
    fail("a run loaded it while it was being read. Try again");
}

Drift drift_of(const Environment& environment, const job::Job& job, const job::Load& load, store::Blobs& scratch) {
  if (!load.destination->traits().readable)
    return {&job, &load, Drift::State::unreadable, "its destination cannot be read back"};
  try {
    const auto baselines = environment.store.get(store::baselines_of_job, job.name);
    const store::BaselineRecord* stored = usable_baseline(baselines, load);
    if (stored == nullptr) return {&job, &load, Drift::State::no_baseline, "it has no baseline yet"};
    Drift drift{&job, &load};
    compare_destination(environment, *stored, scratch, drift);
    return drift;
  } catch (const Error& error) {
    return {&job, &load, Drift::State::failed, presentable(error.what())};
  }
}

std::vector<diff::Entry> drifted_keys(const store::Blobs& scratch, const Drift& drift) {
  const diff::ChangeSet& differences = drift.survey.differences;
  const diff::Hasher hasher(differences.layout);
  const diff::Segments drifted = diff::Segments(differences.segments).subspan(1);
  const Bitmap live = diff::live_positions(drifted);
  std::vector<diff::Entry> keys;
  for (const diff::Stretch& stretch : diff::find_stretches(drifted, live)) {
    diff::read_rows(scratch, stretch, live, hasher.codec(), [&](const diff::StoredRows& found) {
      Batch expected = hasher.codec().decode(stretch.segment->op == Op::update ? found.old_rows : found.rows);
      expected.lines = found.positions;
      std::ranges::copy(hasher.hash(expected).entries, std::back_inserter(keys));
    });
  }
  return keys;
}

/// A diff with no records, for which only the drifted ones are in doubt.
StagedLoad stage_repair(const Staging& staging, const Drift& drift, std::vector<diff::Entry> keys) {
  const store::BaselineRecord* stored = usable_baseline(staging.baselines, *drift.load);
  if (stored == nullptr) fail("the baseline of load \"{}\" has been moved. Try again.", drift.load->name);
  StagedLoad staged{.load = drift.load, .baseline = current_baseline(staging.blobs, *stored)};
  diff::Baseline trusted = staged.baseline;
  for (diff::Segment& segment : trusted.segments) segment.in_doubt = {};
  staged.changes = diff::Differ(staging.blobs, trusted, drift.survey.differences.layout,
                                {.coverage = Coverage::delta,
                                 .redelivers = true,
                                 .doubted_keys = std::move(keys),
                                 .threads = staging.threads})
                       .finish();
  staged.changes.reach = stored->reach;
  staged.changes.keeps_owed = true;
  return staged;
}

}  // namespace

std::vector<Drift> find_drift(const Environment& environment, const job::Job& job, const std::string& only_load,
                              store::Blobs& scratch) {
  if (!only_load.empty()) return {drift_of(environment, job, load_named(job, only_load), scratch)};
  std::vector<Drift> drifts;
  for (const job::Job* member : environment.catalog.family_of(job)) {
    if (member != &job && !member->enabled) continue;
    for (const job::Load* load : member->enabled_loads())
      drifts.push_back(drift_of(environment, *member, *load, scratch));
  }
  return drifts;
}

Correction repair_drift(const Environment& environment, const job::Job& job, std::span<const Drift> drifts,
                        store::Blobs& scratch) {
  const std::vector<const job::Job*> children = children_that_run(environment, job).running;
  for (const Drift& drift : drifts) {
    if (!drift.has_drifted()) continue;
    if (!drift.load->enabled) fail<UsageError>("load \"{}\" has enabled = false.", drift.load->name);
    if (drift.job != &job && std::ranges::count(children, drift.job) == 0)
      fail("\"{0}\" has drifted, but does not run with its family now. Run `sluice drift {0} --repair` first.",
           drift.job->name);
    if (drift.load->destination->traits().whole && drift.survey.others > 0) {
      fail(
          "load \"{}\" replaces its file whole, so a repair would drop the {} of others in it. Take those out first, "
          "or "
          "run `sluice resync {}` if they may go.",
          drift.load->name, counted(drift.survey.others, "record"), drift.job->name);
    }
  }
  const auto stage = [drifts, &scratch](const Staging& staging) {
    std::vector<StagedLoad> staged;
    for (const Drift& drift : drifts) {
      if (drift.job == &staging.job && drift.has_drifted())
        add_correction(staging, stage_repair(staging, drift, drifted_keys(scratch, drift)), staged);
    }
    return staged;
  };
  return {environment, job, "repair", stage, scratch};
}

}  // namespace sluice::run
