#include "connectors/files/file_extract.h"
#include "job/read_zone.h"
#include "run/append_cursor.h"
#include "run/append_extract.h"
#include "run/family.h"
#include "run/guard.h"
#include "run/pipeline.h"
#include "run/snapshot.h"
#include "run/spare.h"
#include "run/take_files.h"
#include "run/take_messages.h"
#include "run/task_source.h"

namespace sluice::run {
namespace {

using store::Status;

Result plan_alone(const Environment& environment, const job::Job& job, store::Blobs& scratch,
                  const std::shared_ptr<connectors::Snapshot>& snapshot) {
  const store::JobState state = environment.store.get(store::find_job, job.name);
  const auto baselines = environment.store.get(store::baselines_of_job, job.name);
  Journal journal(job.name);
  store::RunRecord run{.job = job.name,
                       .command = "plan",
                       .status = Status::planned,
                       .started = environment.clock(),
                       .blocked_by = state.held_run != 0 ? state.held_run : held_relative(environment, job),
                       .extract = state.extract};
  try {
    const Options options;
    const std::unique_ptr<Source> waiting = peek_at_input(environment.store, job, run, journal);
    connectors::RunInfo info = info_of(run, job);
    info.snapshot = snapshot;
    const Staging staging{stoppable({.job = job,
                                     .threads = environment.threads,
                                     .journal = journal,
                                     .run = run,
                                     .info = std::move(info),
                                     .feed = {waiting.get()}},
                                    environment.hand_back),
                          environment, options, baselines, scratch};
    if (waiting && waiting->schema().empty()) {
      journal.warn(job.queue() != nullptr          ? "no task is available"
                   : job::topic_of(job) != nullptr ? "no message is waiting"
                                                   : "no file is waiting");
    } else if (job.key.empty()) {
      count_appends(staging);
    } else {
      std::vector<StagedLoad> staged = stage_changes(staging);
      spare_changes(staging, staged, false);
      guard_changes(staging, staged);
    }
  } catch (const Error& error) {
    run.status = Status::failed;
    run.error = presentable(error.what());
    journal.error(run.error);
  }
  for (store::LoadRecord& load : run.loads) {
    load.status = Status::planned;
    if (load.first_load && load.adopted == 0)
      journal.warn(fmt::format("load \"{}\" has no baseline, so every record is an insert", load.name));
    if (!load.error.empty() && !load.place.empty())
      journal.warn(fmt::format("load \"{}\" would fail: {}", load.name, load.error));
    if (!load.error.empty() && load.place.empty())
      journal.warn(fmt::format("cannot tell where load \"{}\" writes: {}", load.name, std::exchange(load.error, "")));
  }
  run.finished = environment.clock();
  return {run, journal.take_warnings()};
}

}  // namespace

std::unique_ptr<Source> peek_at_input(store::Database& store, const job::Job& job, store::RunRecord& run,
                                      Journal& journal) {
  if (job.queue() != nullptr) return peek_at_tasks(store, job, run.extract, journal);
  if (job::topic_of(job) != nullptr) return peek_at_messages(store, job, run);
  if (job.extract.origin->files() != nullptr) return peek_at_file(store, job, info_of(run, job), journal);
  if (job.key.empty() && job.extract.origin->has_cursor()) run.extract.checkpoint = peek_at_cursor(store, job);
  return nullptr;
}

Result plan_job(const Environment& environment, const job::Job& job, store::Blobs& scratch) {
  std::vector<const job::Job*> family = children_that_run(environment, job).running;
  family.insert(family.begin(), &job);
  const auto snapshot = snapshot_for(environment.store, family);
  Result result = plan_alone(environment, job, scratch, snapshot);
  for (const job::Job* child : std::span(family).subspan(1)) {
    Result planned = plan_alone(environment, *child, scratch, snapshot);
    for (const std::string& warning : planned.warnings)
      result.warnings.push_back(fmt::format("{}: {}", child->name, warning));
    pass_up_trips(planned.run, result.run);
    if (planned.run.status == Status::failed && result.run.status != Status::failed) {
      result.run.status = Status::failed;
      result.run.error = fmt::format("its child \"{}\" failed: {}", child->name, planned.run.error);
    }
    result.children.push_back(std::move(planned.run));
  }
  return result;
}

}  // namespace sluice::run
