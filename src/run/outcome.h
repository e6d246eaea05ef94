#pragma once

#include <string>
#include <vector>

#include "job/job.h"
#include "store/runs.h"

/// How a run has gone, as its record tells.
namespace sluice::run {

/// The status of a run whose loads have all ended.
store::Status overall_status(const store::RunRecord& run);

/// Makes a run that is loaded partial, if there is a `shortfall` or a step has rejected a record.
void note_shortfall(store::RunRecord& run, const std::string& shortfall);

/// Whether a run no longer needs its input: no step rejected a record, and each load's changes are loaded or, from a
/// delta with a key, pending. So it may be true of a run that failed, and is false of one that is held or rolled back.
bool has_consumed_input(const store::RunRecord& run, const job::Job& job);

/// `load "lms": 1 inserted, …`, for the log.
std::string describe_counts(const store::LoadRecord& load);

/// Whether it is one of the loads for which the run is or was held: by any of `rules`, if there are some.
bool has_tripped(const store::RunRecord& run, const store::LoadRecord& load,
                 const std::vector<std::string>& rules = {});

/// Whether it has no insert, update or delete.
bool got_nothing(const store::LoadRecord& load);

/// Whether the run, or any of its loads, has failed.
bool has_a_failure(const store::RunRecord& run);

}  // namespace sluice::run
