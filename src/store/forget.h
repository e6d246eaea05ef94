#pragma once

#include <set>
#include <string>

#include "store/housekeeping.h"

/// All that the store has under a job's name, and under those of its handlers.
namespace sluice::store {

/// The jobs that have any, without the handlers.
std::set<std::string> jobs_with_state(sql::Connection& connection);

/// The job, then those of its handlers that the store knows.
std::vector<std::string> job_and_handlers(sql::Connection& connection, const std::string& job);

/// Empty if there is nothing.
Tally count_state(sql::Connection& connection, const std::string& job);
std::map<std::string, Tally> count_states(sql::Connection& connection, const std::set<std::string>& jobs);

/// Erases it under the job's lease, but for the audit log. `begin` is its first transaction. If it is cut short, the
/// job has lost only some of its history, or is gone but for blobs that housekeeping deletes.
void erase_state(Lease& lease, const std::string& job, const Action& begin);

}  // namespace sluice::store
