#pragma once

#include <string>

#include "cli/command.h"

namespace sluice::cli {

/// A run for a person: its outcome, each load's counts and, for a hold, why and what to do.
std::string describe_run(const store::RunRecord& run, std::span<const store::RunRecord> children = {});

/// The first two parts of that: the outcome with the counts, and the limits that were passed.
std::string describe_counts(const store::RunRecord& run);
std::string describe_trips(const store::RunRecord& run);

/// Why the job is held, and the commands that review and release it.
std::string describe_hold(const store::RunRecord& run);

Exit exit_of(const store::RunRecord& run);
/// A failure comes first, then a hold, then a partial load.
Exit worst_exit(std::span<const run::Result> results);

/// Prints a result in the form that was asked for, and returns its exit code.
Exit report_run(const Invocation& invocation, const run::Result& result);

/// Reports the run that `work` makes, and then sees to its events if no worker will. They do not change the exit code.
Exit run_with_events(Invocation& invocation, const std::function<run::Result(const run::Environment&)>& work);

}  // namespace sluice::cli
