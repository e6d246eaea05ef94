#pragma once

#include <map>
#include <string>
#include <vector>

#include "ops/agent_status.h"
#include "ops/handler_status.h"
#include "ops/status.h"
#include "run/housekeeping.h"
#include "store/fleet.h"
#include "store/queue.h"

namespace sluice::ops {

struct WorkerStatus {
  store::WorkerRecord worker;
  /// "green" for the leader, "yellow" for a healthy follower, "red" for one that is silent or failing.
  std::string light;
  /// Why it is red.
  std::string reason;
  /// The jobs that it leaves alone, because a live worker has a newer definition.
  std::vector<std::string> outdated_jobs;
};

/// All that `status` reports.
struct Status {
  store::FleetState fleet;
  std::vector<WorkerStatus> workers;
  std::vector<JobStatus> jobs;
  std::vector<HandlerStatus> handlers;
  run::HousekeepingStatus housekeeping;
  /// As `named_queues` gives them.
  std::vector<store::QueueStatus> queues;
  std::vector<AgentStatus> agents;
};

Status read_status(store::Database& store, const job::Catalog& catalog);

/// Only `fleet` and `workers`, which need no config.
Status read_workers(store::Database& store);

/// The ids of the live workers, by the hash of their config. A rollout has more than one.
std::map<int64_t, std::vector<std::string>> live_configs(const Status& status);

}  // namespace sluice::ops
