#pragma once

#include <span>
#include <vector>

#include "run/stage.h"

namespace sluice::run {

/// Judges each staged load, and puts the reasons to hold the job, if any, in `staging.run.trips`. What it has
/// judged goes in the `facts` of each load.
void guard_changes(const Staging& staging, std::span<const StagedLoad> staged);

}  // namespace sluice::run
