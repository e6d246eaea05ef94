#include "ops/fleet_status.h"

#include "ops/queues.h"
#include "store/events.h"

namespace sluice::ops {
namespace {

std::string why_red(const store::WorkerRecord& worker) {
  if (worker.process.has_ended()) return "its process has ended";
  if (worker.is_live()) return worker.report.problem;
  return "silent for " + duration_text(std::chrono::floor<std::chrono::seconds>(worker.silent_for));
}

store::LiveFleet add_workers(sql::Connection& connection, Status& status) {
  status.fleet = store::read_fleet(connection);
  const std::vector<store::WorkerRecord> workers = store::list_workers(connection);
  store::LiveFleet fleet(connection, workers);
  for (const store::WorkerRecord& worker : workers) {
    WorkerStatus& added = status.workers.emplace_back(WorkerStatus{worker, "red", why_red(worker)});
    if (added.reason.empty()) added.light = worker.id == status.fleet.leader ? "green" : "yellow";
    if (worker.is_live()) added.outdated_jobs = fleet.outdated_jobs(worker.config);
    std::erase_if(added.outdated_jobs, store::is_handler);
  }
  return fleet;
}

}  // namespace

Status read_status(store::Database& store, const job::Catalog& catalog) {
  return store.get([&](sql::Connection& connection) {
    Status status;
    const store::LiveFleet fleet = add_workers(connection, status);
    const std::vector<store::QueueStatus> queues = store::list_queues(connection);
    status.jobs = job_statuses(connection, catalog, fleet, queues, status.fleet.now);
    status.handlers = handler_statuses(connection, catalog, fleet, queues);
    status.housekeeping = run::read_housekeeping(connection);
    status.queues = named_queues(queues, &catalog);
    status.agents = agent_statuses(connection, catalog, status);
    return status;
  });
}

Status read_workers(store::Database& store) {
  return store.get([](sql::Connection& connection) {
    Status status;
    add_workers(connection, status);
    return status;
  });
}

std::map<int64_t, std::vector<std::string>> live_configs(const Status& status) {
  std::map<int64_t, std::vector<std::string>> configs;
  for (const WorkerStatus& each : status.workers) {
    if (each.worker.is_live()) configs[each.worker.config].push_back(each.worker.id);
  }
  return configs;
}

}  // namespace sluice::ops
