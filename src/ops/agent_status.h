#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "job/catalog.h"
#include "store/fleet.h"
#include "zone/agents.h"
#include "zone/queue.h"

namespace sluice::ops {

struct Status;

struct Light {
  enum class Colour { green, yellow, red };

  Colour colour = Colour::green;
  std::string reason;

  [[nodiscard]] bool is_red() const { return colour == Colour::red; }
  [[nodiscard]] std::string name() const;
};

struct AgentStatus {
  std::string name;
  /// "job" for the queue of a job that extracts from a topic.
  std::string type;
  /// The first that fits of "removed" (from the config), "disabled", "unregistered", "sleeping", "blocked" and
  /// "enabled".
  std::string state = "enabled";
  Light light;
  /// The jobs that read or load it.
  std::vector<std::string> jobs;

  /// The rest is blank without one.
  bool has_queue = false;
  /// "push" or "pull" for a subscriber of the config, which if it speaks SIF has registered.
  std::string mode;
  zone::AgentState queue;
  zone::Backlog backlog;
  /// Of the first message that waits.
  Milliseconds age{};
};

/// The subscribers, the queues of jobs, and those that have left the config but still have messages, by name.
std::vector<AgentStatus> queue_statuses(sql::Connection& connection, const job::Catalog& catalog,
                                        const store::FleetState& fleet);

/// Those and the config's other agents, whose lights come from the jobs and handlers in `status`.
std::vector<AgentStatus> agent_statuses(sql::Connection& connection, const job::Catalog& catalog, const Status& status);

/// Throws a UsageError with a suggestion.
AgentStatus agent_status(store::Database& store, const job::Catalog& catalog, const std::string& name);

/// The same, which also throws, and gives the `advice`, unless it has a queue.
AgentStatus agent_with_queue(store::Database& store, const job::Catalog& catalog, const std::string& name,
                             std::string_view advice);

}  // namespace sluice::ops
