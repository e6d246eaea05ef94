#include "run/housekeeping.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "job/notifications.h"
#include "run/past_runs.h"
#include "run/retention.h"
#include "run/turn.h"
#include "store/alerts.h"
#include "store/fleet.h"
#include "store/leftovers.h"
#include "store/trim.h"
#include "zone/sweep.h"

namespace sluice::run {
namespace {

/// What a built-in job works with.
struct Chore {
  const Environment& environment;
  store::Sweeper& sweeper;
  const job::Retention& keep;
  Instant now;
};

void sweep_changes(const Chore& chore) { store::drop_change_sets(chore.sweeper, chore.now - chore.keep.change_sets); }

void sweep_history(const Chore& chore) {
  // A scheduler that fires twice must do no harm, however short the retention.
  constexpr std::chrono::days least_for_slots{7};
  const auto& [environment, sweeper, keep, now] = chore;
  store::trim_runs(sweeper, {now - keep.runs, static_cast<uint64_t>(keep.runs_per_job)}, now - least_for_slots,
                   runs_behind_peaks(sweeper.database(), environment.catalog, now));
  store::trim_log(sweeper, {now - keep.log, static_cast<uint64_t>(keep.log_lines_per_job)});
  store::trim_requests(sweeper, now - keep.requests);
  store::trim_audit(sweeper, now - keep.audit);
}

/// With the jobs of the workers, live or not.
std::set<std::string> known_handlers(sql::Connection& connection, const job::Catalog& catalog) {
  std::set<std::string> names;
  for (const auto& entry : catalog.handlers) names.insert(entry.first);
  std::set<int64_t> configs;
  for (const store::WorkerRecord& worker : store::list_workers(connection)) configs.insert(worker.config);
  for (const int64_t config : configs) {
    for (const store::Definition& definition : store::definitions_of(connection, config)) names.insert(definition.job);
  }
  return names;
}

void sweep_leftovers(const Chore& chore) {
  const auto& [environment, sweeper, keep, now] = chore;
  store::end_dead_leases(sweeper);
  store::delete_orphaned_blobs(sweeper);
  store::trim_dead_tasks(sweeper, now - keep.dead_tasks);
  store::drop_abandoned_events(sweeper, now - keep.dead_tasks,
                               environment.store.get(known_handlers, environment.catalog));
  store::forget_old_fleet(sweeper, now, keep.fleet);
}

void sweep_messages(const Chore& chore) {
  const job::Catalog& catalog = chore.environment.catalog;
  const zone::Horizon horizon{.undelivered = chore.now - chore.keep.undelivered,
                              .abandoned = chore.now - chore.keep.dead_tasks,
                              .ids = chore.now - chore.keep.requests,
                              .log = chore.now - chore.keep.log,
                              .most_log_lines = static_cast<uint64_t>(chore.keep.log_lines_per_job)};
  const auto alarm = [&](sql::Connection& transaction, const std::string& agent, const std::string& what) {
    log::write(log::Level::error, what, {.agent = agent});
    if (!catalog.notifications) return;
    for (const auto& [queue, notification] : catalog.notifications->all) {
      if (!notification.alerts || !notification.alerts->is_on("undelivered") || !catalog.job(queue).enabled) continue;
      store::queue_alert(transaction, queue, {.event = "undelivered", .job = agent, .time = chore.now, .detail = what});
    }
  };
  const auto config = catalog.zone ? catalog.zone : std::make_shared<const zone::Config>();
  zone::drop_undelivered(chore.sweeper, *config, horizon, alarm);
  zone::sweep_zone(chore.sweeper, *config, horizon);
}

struct BuiltIn {
  const char* name;
  void (*sweep)(const Chore&);
};

constexpr std::array built_ins{BuiltIn{"sluice:changes", sweep_changes}, BuiltIn{"sluice:history", sweep_history},
                               BuiltIn{"sluice:leftovers", sweep_leftovers},
                               BuiltIn{"sluice:messages", sweep_messages}};

std::vector<BuiltIn> due_built_ins(const Environment& environment) {
  const auto sweeps = environment.store.get(store::list_sweeps);
  std::vector<BuiltIn> due;
  std::ranges::copy_if(built_ins, std::back_inserter(due), [&](const BuiltIn& job) {
    const auto last = sweeps.find(job.name);
    // A run by a clock that was ahead must not put the next one off.
    return last == sweeps.end() || std::chrono::abs(environment.clock() - last->second.at) >= housekeeping_interval;
  });
  return due;
}

job::Retention settle_retention(const Environment& environment, store::Lease& lease, bool at_once) {
  const StoredRetention before = environment.store.get(store::list_retention);
  StoredRetention after = before;
  const job::Retention in_force =
      agree_on_retention(after, *environment.catalog.retention, environment.clock(), at_once);
  if (after == before) return in_force;
  lease.write([&](const store::Fenced& transaction) {
    for (const auto& [key, kept] : after) store::save_retention(transaction, key, kept);
  });
  return in_force;
}

void run_sweep(const Environment& environment, store::Lease& lease, const BuiltIn& job, const job::Retention& keep) {
  store::Sweeper sweeper(lease, environment.hand_back);
  store::Sweep sweep{environment.clock()};
  try {
    job.sweep({environment, sweeper, keep, sweep.at});
  } catch (const store::SweepStopped&) {
    // It stays due.
    return;
  } catch (const Error& error) {
    sweep.error = presentable(error.what());
    log::write(log::Level::warning, "housekeeping failed: " + sweep.error, {.job = job.name});
  }
  sweep.removed = sweeper.removed();
  if (!sweep.removed.empty())
    log::write(log::Level::info, "removed " + store::describe_tally(sweep.removed), {.job = job.name});
  lease.write([&](const store::Fenced& transaction) { store::save_sweep(transaction, job.name, sweep); });
}

std::vector<std::string> built_in_jobs() {
  std::vector<std::string> names;
  names.reserve(built_ins.size());
  for (const BuiltIn& job : built_ins) names.emplace_back(job.name);
  return names;
}

}  // namespace

bool looks_built_in(std::string_view name) { return name.starts_with("sluice:") && std::ranges::count(name, ':') == 1; }

std::string BuiltInStatus::state() const {
  if (!last) return "new";
  return last->error.empty() ? "ok" : "failed";
}

HousekeepingStatus read_housekeeping(sql::Connection& connection) {
  const auto sweeps = store::list_sweeps(connection);
  HousekeepingStatus status{.notes = describe_waiting_retention(store::list_retention(connection))};
  for (const std::string& name : built_in_jobs())
    status.jobs.push_back({name, sweeps.contains(name) ? std::optional(sweeps.at(name)) : std::nullopt});
  return status;
}

bool is_housekeeping_due(const Environment& environment) {
  return !due_built_ins(environment).empty() ||
         would_keep_less(environment.store.get(store::list_retention), *environment.catalog.retention);
}

void keep_house(const Environment& environment) {
  if (environment.store.get(store::read_fleet).migrating) return;
  const auto lease =
      store::Lease::try_take(environment.store, std::string(store::housekeeping_lease_name), environment.lease);
  if (!lease) return;
  const job::Retention keep = settle_retention(environment, *lease, false);
  for (const BuiltIn& job : due_built_ins(environment)) run_sweep(environment, *lease, job, keep);
}

HousekeepingStatus run_built_in(const Environment& environment, const std::string& name, bool force) {
  const auto* job = std::ranges::find_if(built_ins, [&](const BuiltIn& each) { return each.name == name; });
  if (job == built_ins.end())
    fail<UsageError>("there is no built-in job {}. They are {}.", quoted_value(name), join(built_in_jobs()));
  await_migration(environment);
  store::Lease lease(environment.store, std::string(store::housekeeping_lease_name), environment.lease);
  run_sweep(environment, lease, *job, settle_retention(environment, lease, force));
  HousekeepingStatus status = environment.store.get(read_housekeeping);
  std::erase_if(status.jobs, [&](const BuiltInStatus& each) { return each.name != name; });
  return status;
}

}  // namespace sluice::run
