#include "run/outcome.h"

#include <algorithm>

#include "base/text.h"
#include "run/stage.h"

namespace sluice::run {

using store::Status;

Status overall_status(const store::RunRecord& run) {
  const auto all_are = [&](Status status) {
    return std::ranges::all_of(run.loads, [&](const store::LoadRecord& load) { return load.status == status; });
  };
  if (all_are(Status::loaded)) return Status::loaded;
  return all_are(Status::failed) ? Status::failed : Status::partial;
}

void note_shortfall(store::RunRecord& run, const std::string& shortfall) {
  if (run.status != Status::loaded || (shortfall.empty() && run.invalid == 0)) return;
  run.status = Status::partial;
  run.error = shortfall.empty() ? "steps rejected " + counted(run.invalid, "record") : shortfall;
}

bool has_consumed_input(const store::RunRecord& run, const job::Job& job) {
  if (run.status == Status::loaded) return true;
  // A run that ended before its changes were cleared has no loads.
  const bool was_cleared = (run.status == Status::partial || run.status == Status::failed) && !run.loads.empty();
  return was_cleared && leaves_pending(job) && can_clear_all(run);
}

std::string describe_counts(const store::LoadRecord& load) {
  return fmt::format("load \"{}\": {} inserted, {} updated, {} deleted, {} rejected", load.name, load.inserted,
                     load.updated, load.deleted, load.rejected);
}

bool has_tripped(const store::RunRecord& run, const store::LoadRecord& load, const std::vector<std::string>& rules) {
  return std::ranges::any_of(run.trips, [&](const store::Trip& trip) {
    return trip.child.empty() && trip.load == load.name && (rules.empty() || std::ranges::count(rules, trip.rule) != 0);
  });
}

bool got_nothing(const store::LoadRecord& load) { return load.inserted + load.updated + load.deleted == 0; }

bool has_a_failure(const store::RunRecord& run) {
  return run.status == Status::failed || std::ranges::count(run.loads, Status::failed, &store::LoadRecord::status) != 0;
}

}  // namespace sluice::run
