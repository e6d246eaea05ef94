#pragma once

#include <string>
#include <vector>

#include "run/environment.h"

namespace sluice::run {

struct AgentResync {
  struct Part {
    std::string job;
    std::string load;
    std::string topic;
    uint64_t messages = 0;
  };

  /// In the order in which they were queued.
  std::vector<Part> parts;
  /// The topics that it has, and of which no load's baseline tells the current state.
  std::vector<std::string> without_baseline;
};

/// Queues an insert for one subscriber, or one job's queue, of each record that its topics now hold, parents before
/// children; and then, children first, the deletes that it has missed. Each job's are queued under its lease, so they
/// come after its earlier changes and before its later ones. Throws a UsageError if the config has no such queue, and
/// LeaseBusy if a job is in a long run.
AgentResync resync_agent(const Environment& environment, const std::string& agent, const std::string& by);

}  // namespace sluice::run
