#include "ops/status.h"

#include <algorithm>
#include <map>

#include "store/controls.h"
#include "store/forget.h"
#include "store/triggers.h"

namespace sluice::ops {
namespace {

std::string state_of(const JobStatus& status, const job::Catalog& catalog, bool running) {
  if (status.held_run || !status.held_at.empty()) return "held";
  if (running) return "running";
  if (!catalog.jobs.contains(status.name)) return "removed";
  if (!catalog.job(status.name).enabled) return "disabled";
  if (status.paused) return "paused";
  if (!status.last_run) return "new";
  switch (status.last_run->status) {
    // With no live lease, a run that is still open has lost its process.
    case store::Status::running:
    case store::Status::failed: return "failed";
    case store::Status::partial: return "partial";
    default: return "ok";
  }
}

void add_runs(sql::Connection& connection, std::map<std::string, JobStatus>& jobs) {
  std::vector<store::JobState> states = store::list_jobs(connection);
  std::erase_if(states,
                [&](const store::JobState& state) { return !jobs.contains(state.name) && state.held_run == 0; });
  std::set<int64_t> ids;
  for (const store::JobState& state : states) ids.insert({state.last_run, state.held_run});
  const std::vector<store::RunRecord> runs = store::find_runs(connection, ids);
  const auto find = [&](int64_t id) {
    const auto found = std::ranges::lower_bound(runs, id, {}, &store::RunRecord::id);
    return found == runs.end() || found->id != id ? std::nullopt : std::optional(*found);
  };
  for (const store::JobState& state : states) {
    JobStatus& status = jobs[state.name];
    status.last_run = find(state.last_run);
    status.held_run = find(state.held_run);
    if (state.held_run != 0 || !status.last_run || status.last_run->blocked_by == 0) continue;
    // Runs that a hold blocked say nothing about the job once it is released, but nor does a relative's run.
    auto blocker = store::find_run(connection, status.last_run->blocked_by);
    if (blocker && blocker->job == state.name) status.last_run = std::move(blocker);
  }
}

void add_prospects(const job::Job& job, const store::LiveFleet& fleet, Instant now, JobStatus& status) {
  status.pool = job.pool;
  status.parent = job.parent;
  status.children = job.children;
  if (!job.enabled) return;
  if (!fleet.empty()) status.note = fleet.why_untaken(job.name);
  if (!job.schedule || status.paused) return;
  if (const auto tick = job.schedule->next_after(now)) status.next_tick = tick->at;
}

/// A hold on one holds its family.
void spread_holds(const job::Catalog& catalog, std::map<std::string, JobStatus>& jobs) {
  for (const auto& [name, status] : jobs) {
    const auto job = catalog.jobs.find(name);
    if (!status.held_run || job == catalog.jobs.end()) continue;
    if (std::ranges::count(status.held_run->trips, "", &store::Trip::child) == 0) continue;
    for (const job::Job* member : catalog.family_of(catalog.root_of(job->second)))
      jobs.at(member->name).held_at.push_back(name);
  }
}

}  // namespace

std::vector<JobStatus> job_statuses(sql::Connection& connection, const job::Catalog& catalog,
                                    const store::LiveFleet& fleet, std::span<const store::QueueStatus> queues,
                                    Instant now) {
  const std::set<std::string> running = running_jobs(connection);
  std::map<std::string, JobStatus> jobs;
  for (const auto& [name, job] : catalog.jobs) jobs[name];
  std::set<std::string> removed = store::jobs_with_state(connection);
  std::erase_if(removed, [&](const std::string& name) { return catalog.jobs.contains(name); });
  for (const auto& [name, tally] : store::count_states(connection, removed)) jobs[name].left_behind = tally;
  for (const store::BaselineRecord& baseline : store::list_baselines(connection))
    jobs[baseline.job].baselines.push_back(baseline);
  for (const store::QueueStatus& queue : queues) {
    if (store::is_trigger_queue(queue.name) && queue.waiting > 0)
      jobs[queue.name.substr(store::trigger_queue("").size())].waiting_triggers = queue.waiting;
  }
  add_runs(connection, jobs);
  for (const store::JobControls& controls : store::list_controls(connection)) {
    if (jobs.contains(controls.job)) jobs[controls.job].paused = controls.paused;
  }

  spread_holds(catalog, jobs);

  std::vector<JobStatus> statuses;
  for (auto& [name, status] : jobs) {
    status.name = name;
    status.state = state_of(status, catalog, running.contains(name));
    if (catalog.jobs.contains(name)) add_prospects(catalog.job(name), fleet, now, status);
    statuses.push_back(std::move(status));
  }
  return statuses;
}

std::set<std::string> running_jobs(sql::Connection& connection) {
  const std::vector<std::string> tracked = store::jobs_with_tracked_runs(connection);
  std::set<std::string> names(tracked.begin(), tracked.end());
  const std::string prefix = store::job_lease_name("");
  for (const store::LeaseHolder& holder : store::list_leases(connection)) {
    if (holder.name.starts_with(prefix) && holder.is_live()) names.insert(holder.name.substr(prefix.size()));
  }
  return names;
}

}  // namespace sluice::ops
