#pragma once

#include <chrono>
#include <vector>

#include "run/append_session.h"
#include "run/claimed_tasks.h"

namespace sluice::run {

struct Appended {
  /// The tasks' successors, for the transaction that finishes them.
  std::vector<store::Action> store_writes;
  /// The time that grows with the number of tasks, without that for connecting and committing.
  std::chrono::nanoseconds work{};
  /// Some load took a record.
  bool has_delivered = false;
  /// A load failed as a whole, and none took a record.
  bool is_stuck = false;
  /// Why a further extract failed, if one did. The tasks that needed it have been handed back.
  std::string table_error;
};

/// Sends a claim's tasks through the steps to every load, exactly once each, and decides their fates. The run's counts
/// are updated but not saved. Throws only if the store fails.
Appended append_tasks(AppendSession& session, ClaimedTasks& tasks);

}  // namespace sluice::run
