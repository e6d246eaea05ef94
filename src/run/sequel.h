#pragma once

#include "run/decision.h"
#include "run/occasion.h"

namespace sluice::run {

/// `RunRecord::command` of a sequel.
constexpr std::string_view sequel_command = "approve";

/// The last runs of the jobs that the decision covers, if nothing is held, those runs were approved, and a load of one
/// has failed or not ended. Otherwise none.
std::vector<store::RunRecord> unfinished_approval(const Environment& environment, const job::Job& job,
                                                  const Decision& decision);

/// Whether the run's changes were approved, and a load has failed or not ended.
bool is_unfinished_approval(const store::RunRecord& run);

/// The run that follows an approved load which was cut short. It extracts nothing, and sends those of the frozen
/// changes that are not known to have arrived.
Result load_sequel(Turn& turn, const job::Job& job, const Decision& decision, Occasion occasion);

}  // namespace sluice::run
