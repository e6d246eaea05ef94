#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/parameters.h"
#include "store/blobs.h"
#include "store/jobs.h"

namespace sluice::store {

/// Of a run, or of one of its loads.
enum class Status { queued, running, planned, held, blocked, loaded, partial, failed, rolled_back };

std::string_view name_of(Status status);

/// Why a load is held.
struct Trip {
  std::string load;
  /// The limit's key, or "empty", "place", "key" or "renamed".
  std::string rule;
  uint64_t actual = 0;
  uint64_t allowed = 0;
  std::string message;
  /// The part of `message` that quotes a record's values, as when it names a group; or "".
  std::string quotation;
  /// In the run at the head of a family: the child whose load it is. Otherwise "".
  std::string child;
};

struct LoadRecord {
  std::string name;
  Status status = Status::running;
  /// Empty if it could not be worked out, as when a secret is missing.
  std::string place;
  /// A hash of the load's settings when the changes were found.
  int64_t definition = 0;
  BlobId change_set = 0;
  /// The baseline's manifest when the changes were found, even if they start afresh.
  BlobId manifest = 0;
  /// The changes start from nothing, and replace any baseline.
  bool first_load = false;
  /// How many records the changes start from.
  uint64_t baseline = 0;

  /// What the change set holds; once it has been loaded, what the destination accepted.
  uint64_t inserted = 0;
  uint64_t updated = 0;
  uint64_t deleted = 0;
  uint64_t rejected = 0;
  /// Deletes that were not sent, because another load holds the key in the same place.
  uint64_t released = 0;
  uint64_t in_doubt = 0;
  std::string error;

  /// Once it has been loaded: the part of `change_set` that left or entered the baseline, or 0 if none did.
  BlobId arrived = 0;
  /// Changes that were left out: by `protect`, by a grace period or a deferral, and by a partial approval.
  uint64_t spared = 0;
  uint64_t postponed = 0;
  uint64_t unapproved = 0;
  /// What the safeguard judged, in its own encoding; empty if it judged nothing.
  std::string facts;
  /// The manifest of a baseline that was adopted from the destination, which the changes start from; or 0.
  BlobId adopted = 0;
  /// The records that adoption found there and the source lacks.
  uint64_t others = 0;
};

struct StageTime {
  /// "queued", "extract", "guard" or "load".
  std::string stage;
  Milliseconds time{};
};

/// Who hears of a run.
struct Listener {
  /// "started", or a status that a run can end with.
  std::string event;
  /// It gets a task in the transaction that causes the event.
  std::string queue;
};

struct RunRecord {
  /// 0 until it is saved.
  int64_t id = 0;
  std::string job;
  /// Tells this run from one with the same number, after the store is restored from a backup.
  std::string nonce;
  /// "run", "resync", "undo", "repair", "plan", "trigger", "schedule" or "event"; "approve" for the rest of an
  /// approval, and "consume" for a realtime job's.
  std::string command;
  Status status = Status::running;
  /// While it is queued, when that was.
  Instant started;
  /// The epoch while it is running.
  Instant finished;
  uint64_t extracted = 0;
  std::string error;
  /// For a blocked run, the held one.
  int64_t blocked_by = 0;
  /// Who approved or rolled back its hold, and why.
  std::string decided_by;
  std::string decision_reason;
  /// Becomes the job's once this run's changes are cleared to load.
  ExtractMemory extract;

  std::vector<LoadRecord> loads;
  std::vector<Trip> trips;

  /// The id of the worker that ran it, or "".
  std::string worker;
  /// `Catalog::hash`; 0 while it is queued.
  int64_t config = 0;
  /// Those that its trigger or command gave.
  Parameters parameters;
  std::vector<StageTime> stages;
  /// The records that a step has rejected.
  uint64_t invalid = 0;
  /// What its `count` steps found.
  std::map<std::string, uint64_t> counts;
  /// Kept with the run, since a process with no config may be the one to end it.
  std::vector<Listener> listeners;
  /// For a child that runs with its family: the run at the head. Otherwise 0.
  int64_t head_run = 0;
  /// `Job::definition`; 0 while it is queued.
  int64_t definition = 0;
  /// For a child: the job at the top of its family. Otherwise "".
  std::string root;

  /// The job at which its hold is approved or rolled back.
  [[nodiscard]] const std::string& decided_at() const { return root.empty() ? job : root; }
  /// The run at the head of its family, which may be this one.
  [[nodiscard]] int64_t top_run() const { return head_run == 0 ? id : head_run; }
  /// One of the counts, over all its loads.
  [[nodiscard]] uint64_t total(uint64_t LoadRecord::* count) const {
    uint64_t sum = 0;
    for (const LoadRecord& load : loads) sum += load.*count;
    return sum;
  }
};

/// Holds the blobs of a run's change sets.
std::string run_blob_holder(int64_t run);

/// Saves the run with its loads and trips, and returns its number, which is new if it had none.
int64_t save_run(const Fenced& transaction, const RunRecord& run);

/// The same for a run that no lease covers: a waiting trigger's, or one whose lease has ended.
int64_t save_unleased_run(sql::Connection& transaction, const RunRecord& run);

/// For a run that `JobState::open_run` does not cover, since many may be open at once. Makes it the job's `last_run`
/// if it is the newest, or has ended. While `open`, `reclaim` fails it and its unfinished loads should the lease end.
void track_run(const Fenced& transaction, const RunRecord& run, bool open);

/// The jobs that have such a run under a live lease.
std::vector<std::string> jobs_with_tracked_runs(sql::Connection& connection);

/// Fails the tracked runs that a lease left open. The lease must be gone.
void fail_tracked_runs(sql::Connection& transaction, int64_t token);

/// Saves only `run.loads[index]`.
void save_load(const Fenced& transaction, const RunRecord& run, size_t index);

std::optional<RunRecord> find_run(sql::Connection& connection, int64_t id);

/// Those that exist, by their numbers.
std::vector<RunRecord> find_runs(sql::Connection& connection, const std::set<int64_t>& ids);

/// Newest first; of every job if `job` is empty.
std::vector<RunRecord> list_runs(sql::Connection& connection, const std::string& job, size_t most);

/// The runs of a family's children, parents first.
std::vector<RunRecord> runs_under(sql::Connection& connection, int64_t head_run);

/// The job's newest run that got as far as a change set.
std::optional<RunRecord> newest_run_with_changes(sql::Connection& connection, const std::string& job);

/// Counters over a job's whole history. They only rise, and move when a run reaches a status other than `queued` or
/// `running`: one that is held and then approved counts as held, and then as loaded.
struct JobTotals {
  std::string job;
  /// Only the statuses that have been reached.
  std::map<Status, uint64_t> runs;
  /// Records that destinations accepted or refused.
  uint64_t inserted = 0;
  uint64_t updated = 0;
  uint64_t deleted = 0;
  uint64_t rejected = 0;
  /// When its newest `loaded` run finished; the epoch if none has.
  Instant last_success;
};

/// By the job's name. Its cost does not grow with the number of runs.
std::vector<JobTotals> list_job_totals(sql::Connection& connection);

}  // namespace sluice::store
