#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/catalog.h"
#include "store/baselines.h"
#include "store/runs.h"

namespace sluice::ops {

struct JobStatus {
  std::string name;
  /// "held", "running", "removed" (from the config), "disabled", "new", "failed", "partial" or "ok".
  std::string state;
  std::optional<store::RunRecord> last_run;
  std::optional<store::RunRecord> held_run;
  std::vector<store::BaselineRecord> baselines;
};

/// The config's jobs, and those that have left a baseline or a hold behind, by name.
std::vector<JobStatus> job_statuses(store::Database& store, const job::Catalog& catalog);

}  // namespace sluice::ops
