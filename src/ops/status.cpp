#include "ops/status.h"

#include <map>
#include <set>

namespace sluice::ops {
namespace {

std::string state_of(const JobStatus& status, const job::Catalog& catalog, bool running) {
  if (status.held_run) return "held";
  if (running) return "running";
  if (!catalog.jobs.contains(status.name)) return "removed";
  if (!catalog.job(status.name).enabled) return "disabled";
  if (!status.last_run) return "new";
  switch (status.last_run->status) {
    // With no live lease, a run that is still open has lost its process.
    case store::Status::running:
    case store::Status::failed: return "failed";
    case store::Status::partial: return "partial";
    default: return "ok";
  }
}

}  // namespace

std::vector<JobStatus> job_statuses(store::Database& store, const job::Catalog& catalog) {
  std::map<std::string, JobStatus> jobs;
  std::set<std::string> live_leases;
  store.use([&](sql::Connection& connection) {
    for (const store::LeaseHolder& holder : store::list_leases(connection)) {
      if (holder.is_live()) live_leases.insert(holder.name);
    }
    for (const auto& [name, job] : catalog.jobs) jobs[name];
    for (const store::BaselineRecord& baseline : store::list_baselines(connection))
      jobs[baseline.job].baselines.push_back(baseline);
    for (const store::JobState& state : store::list_jobs(connection)) {
      if (!jobs.contains(state.name) && state.held_run == 0) continue;
      JobStatus& status = jobs[state.name];
      if (state.held_run != 0) status.held_run = store::find_run(connection, state.held_run);
      // Runs that a hold blocked say nothing about the job once it is released.
      status.last_run = store::find_run(connection, state.last_run);
      if (status.last_run && status.last_run->blocked_by != 0 && state.held_run == 0) {
        status.last_run = store::find_run(connection, status.last_run->blocked_by);
      }
    }
  });

  std::vector<JobStatus> statuses;
  for (auto& [name, status] : jobs) {
    status.name = name;
    status.state = state_of(status, catalog, live_leases.contains(store::job_lease_name(name)));
    statuses.push_back(std::move(status));
  }
  return statuses;
}

}  // namespace sluice::ops
