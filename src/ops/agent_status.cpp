#include "ops/agent_status.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "ops/agent_lights.h"
#include "ops/fleet_status.h"
#include "zone/sif/registration.h"

namespace sluice::ops {
namespace {

std::string state_of_queue(const zone::Config& config, const zone::AgentState& queue) {
  if (!config.has_queue(queue.name)) return "removed";
  if (!queue.enabled) return "disabled";
  const zone::Subscriber* subscriber = config.find(queue.name);
  if (subscriber != nullptr && subscriber->speaks_sif() && queue.registration.empty()) return "unregistered";
  if (queue.sleeping) return "sleeping";
  return queue.blocked ? "blocked" : "enabled";
}

std::string mode_of(const zone::Subscriber* subscriber, const zone::AgentState& queue) {
  if (subscriber == nullptr) return {};
  if (!subscriber->speaks_sif()) return subscriber->mode == zone::Mode::push ? "push" : "pull";
  const std::optional<zone::sif::Registration> registration = zone::sif::Registration::of(queue);
  if (!registration) return {};
  return registration->is_pushed_to ? "push" : "pull";
}

AgentStatus status_of_queue(sql::Connection& connection, const zone::Config& config, const store::FleetState& fleet,
                            const zone::AgentState& queue) {
  AgentStatus agent{.name = queue.name,
                    .type = "subscriber",
                    .state = state_of_queue(config, queue),
                    .has_queue = true,
                    .mode = mode_of(config.find(queue.name), queue),
                    .queue = queue,
                    .backlog = zone::backlog_of(connection, queue.name)};
  if (const auto job = zone::job_named_by(queue.name)) {
    agent.type = "job";
    agent.jobs = {std::string(*job)};
  }
  if (agent.backlog.queued != 0) agent.age = std::max(fleet.now - agent.backlog.oldest, Milliseconds(0));
  agent.light = light_of_queue(agent, fleet);
  return agent;
}

}  // namespace

std::vector<AgentStatus> queue_statuses(sql::Connection& connection, const job::Catalog& catalog,
                                        const store::FleetState& fleet) {
  const zone::Config& config = *catalog.zone;
  std::map<std::string, zone::AgentState> queues;
  for (const auto& [name, subscriber] : config.subscribers) queues[name].name = name;
  for (const auto& [name, topic] : config.consumers) queues[name].name = name;
  for (const zone::AgentState& stored : zone::list_agents(connection)) queues[stored.name] = stored;

  std::vector<AgentStatus> agents;
  for (const auto& [name, queue] : queues) {
    AgentStatus agent = status_of_queue(connection, config, fleet, queue);
    const zone::Backlog& backlog = agent.backlog;
    if (config.has_queue(name) || backlog.queued + backlog.set_aside + backlog.kept_back != 0)
      agents.push_back(std::move(agent));
  }
  return agents;
}

std::vector<AgentStatus> agent_statuses(sql::Connection& connection, const job::Catalog& catalog,
                                        const Status& status) {
  std::vector<AgentStatus> agents = queue_statuses(connection, catalog, status.fleet);
  const size_t queues = agents.size();
  for (const auto& [name, entry] : catalog.agents) {
    // One that was a subscriber stands for its old queue until that is empty.
    if (!std::ranges::binary_search(std::span(agents).first(queues), name, {}, &AgentStatus::name))
      agents.push_back({name, entry.type->name});
  }
  add_uses(catalog, status, std::span(agents).subspan(queues));
  std::ranges::sort(agents, {}, &AgentStatus::name);
  return agents;
}

AgentStatus agent_status(store::Database& store, const job::Catalog& catalog, const std::string& name) {
  std::vector<std::string> names;
  for (const Status status = read_status(store, catalog); const AgentStatus& agent : status.agents) {
    if (agent.name == name) return agent;
    names.push_back(agent.name);
  }
  fail<UsageError>("there is no agent {}.{} `sluice agent list` shows those there are.", quoted_value(name),
                   suggest(name, names));
}

AgentStatus agent_with_queue(store::Database& store, const job::Catalog& catalog, const std::string& name,
                             std::string_view advice) {
  AgentStatus agent = agent_status(store, catalog, name);
  if (!agent.has_queue)
    fail<UsageError>("agent \"{}\" is of the type {}, and not a subscriber. {}", name, agent.type, advice);
  return agent;
}

}  // namespace sluice::ops
