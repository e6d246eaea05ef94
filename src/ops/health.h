#pragma once

#include <span>
#include <string>
#include <vector>

#include "job/catalog.h"
#include "store/database.h"

namespace sluice::ops {

/// Something that a monitor must hear of.
struct Concern {
  /// "silent_fleet", "no_leader", "failing_worker", "no_worker", "held", "failed", "partial", "failing_handler",
  /// "dead_tasks" or "failing_agent".
  std::string code;
  /// The worker, job, queue or agent; "" for the fleet.
  std::string subject;
  std::string message;
};

/// The fleet's first.
std::vector<Concern> find_concerns(store::Database& store, const job::Catalog& catalog);

std::string concerns_json(std::span<const Concern> concerns);

}  // namespace sluice::ops
