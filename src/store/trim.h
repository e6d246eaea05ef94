#pragma once

#include <set>

#include "store/sweeper.h"

/// Removing what has outlived its retention. None of it looks at a config, or touches a run of store/needed_runs.h.
namespace sluice::store {

struct Bound {
  /// What is from this time or earlier goes.
  Instant through;
  /// So does what a job has beyond this many; 0 for any number.
  uint64_t most = 0;
};

/// The runs stay, and are marked as store/dropped.h says.
void drop_change_sets(Sweeper& sweeper, Instant through);

/// With their loads, trips, change sets, triggers and slots. One with a slot stays if it ended after `slots_through`.
void trim_runs(Sweeper& sweeper, const Bound& bound, Instant slots_through, const std::set<int64_t>& kept);

void trim_log(Sweeper& sweeper, const Bound& bound);
void trim_audit(Sweeper& sweeper, Instant through);
void trim_requests(Sweeper& sweeper, Instant through);
void trim_dead_tasks(Sweeper& sweeper, Instant through);

/// For a table whose key is `owner` and a hash, and that has an index on `time`. A row whose time is 0 stays.
void trim_hashes(Sweeper& sweeper, std::string_view table, std::string_view owner, std::string_view time,
                 Instant through, const std::string& noun);

/// Deletes runs of one job, whatever needs them, and releases their blobs.
void delete_runs(Sweeper& sweeper, const Fenced& transaction, const std::string& job, std::span<const int64_t> runs);

/// Deletes rows by their `id`.
void delete_by_id(const Fenced& transaction, std::string_view table, std::span<const int64_t> ids);

/// How much one transaction takes.
constexpr size_t runs_per_transaction = 50;
constexpr size_t rows_per_transaction = 500;

}  // namespace sluice::store
