#pragma once

#include <functional>
#include <string>

#include "run/stage.h"
#include "run/turn.h"

namespace sluice::run {

struct FileBacklog;

/// How a worker has its say in the work that it starts. The defaults suit a command.
struct Supervisor {
  /// Asked in the transaction of each claim, so that nothing is claimed after a pause or for an outdated definition.
  std::function<bool(sql::Connection&)> may_claim = [](sql::Connection&) { return true; };
  /// Called after a claim that got a task.
  std::function<void()> on_claim = [] {};
  /// Asked between the claims of a realtime job.
  std::function<bool()> wants_thread_back = [] { return false; };
};

/// Why a job is being run, and how.
struct Occasion {
  /// A queued run, or one that has only its command and parameters.
  store::RunRecord run;
  Options options;
  Supervisor supervisor;
  /// The progress of the trigger's task, which later attempts get, and how to store it. A command keeps it in memory.
  std::string progress;
  std::function<void(const store::Fenced&, const std::string&)> save_progress = [](const auto&, const auto&) {};
  /// Shared by the runs of one turn. Null where there is only one.
  FileBacklog* backlog = nullptr;
  /// Part of the transaction that holds the run with this number.
  std::function<void(const store::Fenced&, int64_t)> on_hold = [](const auto&, int64_t) {};
  /// Told why the records of a job with a key could not be read, or brought through its steps.
  std::function<void(const Error&)> on_extract_fault = [](const Error&) {};
  /// Asked at the end. Unless it is empty, it keeps the run from counting as loaded, for a reason that is no one
  /// load's.
  std::function<std::string()> shortfall = [] { return std::string(); };
  /// Chooses the two sides of the diff, for each job of the family.
  std::function<std::vector<StagedLoad>(const Staging&)> stage = stage_changes;
  /// A person has seen these changes, so they are not judged.
  bool is_approved = false;
  /// The job runs without its children.
  bool alone = false;
  /// Part of the transaction that clears the changes of the run with this number.
  std::function<void(const store::Fenced&, int64_t)> on_clear = [](const auto&, int64_t) {};
  /// For `run_job_for`: part of the transaction that records the start of the run with this number.
  std::function<void(const store::Fenced&, int64_t)> on_start = [](const auto&, int64_t) {};
};

/// Whether many runs of it may be at work at once.
inline bool runs_side_by_side(const job::Job& job) {
  return job.kind == job::JobKind::realtime && job.key.empty() && job.queue() != nullptr;
}

/// The job's own lease or, if it runs side by side, a new name each time.
std::string lease_name(const job::Job& job);

/// Runs a job in whichever way suits its source and its key.
Result take_turn(Turn& turn, const job::Job& job, const Occasion& occasion);

/// The run of a job with a key. It reads `feed` if that has a source, and otherwise its extract.
Result synchronise(Turn& turn, const job::Job& job, const Occasion& occasion, const Feed& feed);

}  // namespace sluice::run
