#include "run/correction.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "diff/change_reader.h"
#include "diff/differ.h"
#include "diff/segment_reader.h"
#include "run/family.h"
#include "run/freeze.h"
#include "run/outcome.h"
#include "run/pipeline.h"
#include "run/spare.h"

namespace sluice::run {
namespace {

uint64_t fingerprint_of(store::Blobs& blobs, std::span<const StagedLoad> staged) {
  blobs.flush();
  uint64_t sum = 0;
  for (const StagedLoad& load : staged) {
    const uint64_t salt = hash64(load.load->name);
    const diff::ChangeSet& changes = load.changes;
    diff::for_each_entry(blobs, changes.segments, changes.all(), [&](size_t number, const diff::Entry& entry) {
      const uint64_t op = static_cast<uint64_t>(diff::locate_position(changes.segments, number).first.op);
      sum += hash64(bytes_of(std::array{entry.key_high, entry.digest, op, salt}));
    });
  }
  return sum;
}

bool has_changes(const store::RunRecord& run) { return !std::ranges::all_of(run.loads, got_nothing); }

}  // namespace

Correction::Correction(const Environment& environment, const job::Job& job, std::string command, Stage stage,
                       store::Blobs& scratch)
    : environment_(environment), job_(job), command_(std::move(command)), stage_(std::move(stage)) {
  std::vector<const job::Job*> members = children_that_run(environment, job).running;
  members.insert(members.begin(), &job);
  for (const job::Job* member : members) {
    const auto baselines = environment.store.get(store::baselines_of_job, member->name);
    const Options options;
    Journal journal(member->name);
    store::RunRecord run{
        .job = member->name, .command = command_, .status = store::Status::planned, .started = environment.clock()};
    const Staging staging{
        {*member, environment.threads, journal, run, info_of(run, *member)}, environment, options, baselines, scratch};
    std::vector<StagedLoad> staged = stage_(staging);
    fingerprints_[member->name] = fingerprint_of(scratch, staged);
    spare_changes(staging, staged, true);
    for (store::LoadRecord& load : run.loads) load.status = store::Status::planned;
    if (member == &job) {
      preview_.run = std::move(run);
    } else if (!run.loads.empty()) {
      preview_.children.push_back(std::move(run));
    }
  }
}

bool Correction::is_empty() const {
  return !has_changes(preview_.run) && std::ranges::none_of(preview_.children, has_changes);
}

Result Correction::load(const store::Decider& decider, const std::string& detail,
                        const std::function<void(sql::Connection&)>& also) const {
  Occasion occasion{.run = {.command = command_}, .is_approved = true, .alone = preview_.children.empty()};
  occasion.stage = [&](const Staging& staging) {
    staging.run.decided_by = presentable(decider.by);
    staging.run.decision_reason = presentable(decider.reason);
    std::vector<StagedLoad> staged = stage_(staging);
    const auto shown = fingerprints_.find(staging.job.name);
    if (shown == fingerprints_.end() || shown->second != fingerprint_of(staging.blobs, staged))
      fail("another run has loaded since these changes were found, so none was sent. Try again.");
    return staged;
  };
  occasion.on_clear = [&](const store::Fenced& transaction, int64_t run) {
    if (also) also(transaction.connection());
    store::add_audit(transaction.connection(), decider, command_, job_.name, detail, run);
  };
  // Not through `take_turn`, which would take the job's waiting files or tasks.
  Turn turn(environment_, job_.name);
  turn.set_timeout(job_.timeout);
  return synchronise(turn, job_, occasion, {});
}

std::optional<Result> prepare_correction(const Environment& environment, const job::Job& job,
                                         const std::string& command) {
  require_enabled(job);
  for (const job::Job* member : environment.catalog.family_of(job)) {
    if (environment.store.get(store::find_job, member->name).open_run == 0) continue;
    Turn turn(environment, member->name);
    const Session recovered(turn);
  }
  const int64_t relative = held_relative(environment, job);
  const int64_t held = relative != 0 ? relative : environment.store.get(store::find_job, job.name).held_run;
  if (held == 0) return {};
  return Result{{.job = job.name,
                 .command = command,
                 .status = store::Status::blocked,
                 .started = environment.clock(),
                 .blocked_by = held,
                 .trips = environment.store.get(store::find_run, held).value().trips}};
}

const job::Load& load_named(const job::Job& job, const std::string& name) {
  if (const job::Load* load = job.find_load(name)) return *load;
  std::vector<std::string> names;
  names.reserve(job.loads.size());
  for (const job::Load& load : job.loads) names.push_back(load.name);
  fail<UsageError>("job \"{}\" has no load {}. It has: {}", job.name, quoted_value(name), join(names));
}

const store::BaselineRecord* usable_baseline(const std::vector<store::BaselineRecord>& baselines,
                                             const job::Load& load) {
  const store::BaselineRecord* stored = store::find_load(baselines, load.name);
  return stored == nullptr || starts_afresh(stored, load.destination->place(), load.key) ? nullptr : stored;
}

std::vector<size_t> writable_columns(const job::Job& job, const job::Load& load, Layout& stored) {
  const std::vector<std::string> sensitive = job.sensitive_columns();
  stored.schema.mark_sensitive(sensitive);
  std::vector<bool> is_writable(stored.schema.size(), names_column(load.columns, "*"));
  const auto mark = [&](std::span<const std::string> names, bool writable) {
    for (const std::string& name : names) {
      if (const auto index = stored.schema.find(name)) is_writable[*index] = writable;
    }
  };
  mark(sensitive, false);
  mark(load.columns, true);
  mark(load.key, true);
  std::vector<size_t> columns;
  for (size_t index = 0; index < is_writable.size(); ++index) {
    if (is_writable[index]) columns.push_back(index);
  }
  return columns;
}

Layout project_layout(const Layout& layout, std::span<const size_t> columns) {
  Layout projected{layout.schema.project(columns)};
  projected.key = projected.schema.indexes_of(layout.schema.project(layout.key).names());
  return projected;
}

diff::ChangeSet replay_changes(const Staging& staging, const StagedLoad& staged, diff::ChangeSet& stored,
                               Batch (*as_records)(const Changes&)) {
  const std::vector<size_t> columns = writable_columns(staging.job, *staged.load, stored.layout);
  // As if it redelivered, so that nothing that the feed has left pending goes along.
  diff::Differ differ(staging.blobs, staged.baseline, project_layout(stored.layout, columns),
                      {.coverage = Coverage::delta,
                       .redelivers = true,
                       .ignore_deletes = staged.load->destination->traits().ignores_deletes,
                       .threads = staging.threads});
  diff::ChangeReader(staging.blobs, stored.layout, stored.segments, stored.all(), diff::Order::stored, staging.threads)
      .read([&](const diff::NumberedChanges& batch) {
        return differ.compare(as_records(batch.changes).project(columns));
      });
  return differ.finish();
}

void add_correction(const Staging& staging, StagedLoad load, std::vector<StagedLoad>& staged) {
  if (load.changes.all().empty()) return;
  const store::BaselineRecord& stored = *store::find_load(staging.baselines, load.load->name);
  store::LoadRecord& record = staging.run.loads.emplace_back(store::LoadRecord{.name = stored.load,
                                                                               .place = stored.place,
                                                                               .definition = load.load->definition,
                                                                               .manifest = stored.manifest,
                                                                               .baseline = load.baseline.records()});
  freeze(staging.blobs, staged.emplace_back(std::move(load)), record);
}

}  // namespace sluice::run
