#include "ops/agent_lights.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/text.h"
#include "ops/fleet_status.h"

namespace sluice::ops {
namespace {

using Colour = Light::Colour;

constexpr std::chrono::minutes slow_after{15};
/// An agent that pulls once a night is never this late.
constexpr std::chrono::hours stuck_after{26};

std::string whole_seconds(Milliseconds time) {
  return duration_text(std::chrono::floor<std::chrono::seconds>(std::max(time, Milliseconds(0))));
}

std::string oldest_wait(const AgentStatus& agent) {
  return "its oldest message has waited for " + whole_seconds(agent.age);
}

/// What a person has to mend, or "".
std::string queue_trouble(const AgentStatus& agent, Instant now) {
  const bool is_expected = agent.queue.enabled && !agent.queue.sleeping;
  if (is_expected && !agent.queue.failure.empty())
    return fmt::format("failing for {}: {}", whole_seconds(now - agent.queue.failing_since), agent.queue.failure);
  if (agent.backlog.set_aside != 0) {
    return fmt::format("it has {} set aside. See `sluice agent queue {} --aside`",
                       counted(agent.backlog.set_aside, "message"), agent.name);
  }
  // A job has a schedule, and a state, of its own.
  return is_expected && agent.type != "job" && agent.age > stuck_after ? oldest_wait(agent) : "";
}

/// Why messages may not be moving, or "".
std::string queue_delay(const AgentStatus& agent, const store::FleetState& fleet) {
  if (agent.state == "disabled") return "it is disabled, so its messages wait";
  if (agent.state == "unregistered") return "it has not registered";
  if (agent.state == "sleeping") return "it is sleeping, so its messages wait";
  if (agent.state == "blocked") return "it has blocked its events, while requests and responses pass";
  if (agent.mode == "push" && agent.backlog.queued != 0 && fleet.leader.empty())
    return "no worker leads, so nothing is pushed";
  if (agent.age > slow_after) return oldest_wait(agent);
  if (agent.type != "job" && agent.queue.last_contact == Instant()) return "there has been no contact with it yet";
  return {};
}

std::set<std::string> agents_read_by(const job::Job& job) {
  std::set<std::string> agents{job.extract.agent};
  for (const job::Node& node : job.nodes) {
    if (node.further_extract) agents.insert(node.further_extract->agent);
  }
  return agents;
}

/// Nothing if the load was not tried.
std::optional<Light> light_of_load(const store::RunRecord& run, const store::LoadRecord& load) {
  const std::string subject = fmt::format(R"(load "{}" of job "{}")", load.name, run.job);
  switch (load.status) {
    case store::Status::failed: return Light{Colour::red, fmt::format("{} failed: {}", subject, load.error)};
    case store::Status::partial: return Light{Colour::yellow, "it did not accept every record from " + subject};
    case store::Status::held: return Light{Colour::yellow, subject + " is held"};
    case store::Status::loaded: return Light{Colour::green, subject + " succeeded"};
    default: return std::nullopt;
  }
}

/// Only a run that failed before its loads can have failed at its source.
std::optional<Light> light_of_extract(const store::RunRecord& run) {
  if (!run.loads.empty() || run.status == store::Status::loaded)
    return Light{Colour::green, fmt::format(R"(job "{}" has read it)", run.job)};
  if (run.status != store::Status::failed) return std::nullopt;
  return Light{Colour::red, fmt::format(R"(job "{}", which reads it, failed: {})", run.job, run.error)};
}

std::optional<Light> light_of_handler(const HandlerStatus& handler) {
  if (handler.state == "disabled") return std::nullopt;
  if (handler.state == "ok") return Light{Colour::green, fmt::format("handler {} has no failure", handler.name)};
  return Light{handler.state == "waiting" ? Colour::yellow : Colour::red,
               fmt::format("handler {}: {}", handler.name, handler.note)};
}

/// What the jobs and handlers make of one agent.
struct Uses {
  std::vector<std::string> jobs;
  std::optional<Light> worst;

  void weigh(const std::optional<Light>& light) {
    if (light && (!worst || light->colour > worst->colour)) worst = light;
  }
};

void note_uses(const job::Job& job, const std::optional<store::RunRecord>& run, std::map<std::string, Uses>& uses) {
  const std::set<std::string> read = agents_read_by(job);
  std::set<std::string> used = read;
  for (const job::Load& load : job.loads) used.insert(load.agent);
  for (const std::string& agent : used) uses[agent].jobs.push_back(job.name);
  if (!run || !job.enabled) return;
  for (const std::string& agent : read) uses[agent].weigh(light_of_extract(*run));
  for (const store::LoadRecord& record : run->loads) {
    if (const job::Load* load = job.find_load(record.name)) uses[load->agent].weigh(light_of_load(*run, record));
  }
}

}  // namespace

std::string Light::name() const {
  if (colour == Colour::green) return "green";
  return colour == Colour::yellow ? "yellow" : "red";
}

Light light_of_queue(const AgentStatus& agent, const store::FleetState& fleet) {
  if (agent.state == "removed") return {Colour::yellow, "it has left the config, and still has messages"};
  if (std::string trouble = queue_trouble(agent, fleet.now); !trouble.empty()) return {Colour::red, trouble};
  if (std::string delay = queue_delay(agent, fleet); !delay.empty()) return {Colour::yellow, delay};
  return {Colour::green, agent.backlog.queued == 0 ? "nothing waits for it" : oldest_wait(agent)};
}

void add_uses(const job::Catalog& catalog, const Status& status, std::span<AgentStatus> agents) {
  std::map<std::string, Uses> uses;
  for (const JobStatus& each : status.jobs) {
    if (const auto found = catalog.jobs.find(each.name); found != catalog.jobs.end())
      note_uses(found->second, each.held_run ? each.held_run : each.last_run, uses);
  }
  for (const HandlerStatus& handler : status.handlers) {
    const auto found = catalog.handlers.find(handler.name);
    if (found == catalog.handlers.end()) continue;
    for (const job::Load& load : found->second.loads) uses[load.agent].weigh(light_of_handler(handler));
  }
  for (AgentStatus& agent : agents) {
    Uses& own = uses[agent.name];
    agent.jobs = std::move(own.jobs);
    agent.light =
        own.worst.value_or(Light{Colour::yellow, agent.jobs.empty() ? "no job reads or loads it"
                                                                    : "the last runs of its jobs have not tried it"});
  }
}

}  // namespace sluice::ops
