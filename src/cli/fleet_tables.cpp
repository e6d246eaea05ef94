#include "cli/fleet_tables.h"

#include "base/text.h"
#include "cli/output.h"

namespace sluice::cli {
namespace {

std::vector<std::string> worker_row(const ops::WorkerStatus& status, const store::FleetState& fleet) {
  const store::WorkerRecord& worker = status.worker;
  return {printable(worker.id),
          status.light,
          worker.is_live() ? worker.report.state : "silent",
          printable(worker.process.host),
          std::to_string(worker.process.pid),
          worker.role == "leader" ? "-" : join(worker.pools, ","),
          fmt::format("{}/{}", worker.report.busy, worker.threads),
          job::config_label(worker.config),
          worker.id == fleet.leader ? fmt::format("leader, term {}", fleet.term) : ""};
}

std::string worker_notes(const ops::WorkerStatus& status) {
  const std::string id = printable(status.worker.id);
  std::string notes;
  if (!status.reason.empty()) notes += fmt::format("{} is red: {}\n", id, printable(status.reason));
  if (!status.worker.report.warning.empty())
    notes += fmt::format("{}: {}\n", id, printable(status.worker.report.warning));
  if (!status.outdated_jobs.empty()) {
    notes += fmt::format("{} leaves these jobs to workers with a newer definition: {}\n", id,
                         printable(join(status.outdated_jobs), 300));
  }
  return notes;
}

}  // namespace

std::string describe_workers(const ops::Status& status) {
  Table table{{"WORKER", "LIGHT", "STATE", "HOST", "PID", "POOLS", "BUSY", "CONFIG", ""}};
  std::string notes;
  const auto configs = ops::live_configs(status);
  if (configs.size() > 1) {
    std::vector<std::string> versions;
    versions.reserve(configs.size());
    for (const auto& [hash, ids] : configs)
      versions.push_back(fmt::format("{} on {}", job::config_label(hash), counted(ids.size(), "worker")));
    notes = fmt::format("{} versions of the config are live: {}.\n", configs.size(), join(versions));
  }
  if (!configs.empty() && status.fleet.leader.empty()) notes += "No worker leads, so no schedule is ticked.\n";
  for (const ops::WorkerStatus& worker : status.workers) {
    table.push_back(worker_row(worker, status.fleet));
    notes += worker_notes(worker);
  }
  return aligned(table) + (notes.empty() ? "" : "\n" + notes);
}

std::string describe_queues(std::span<const store::QueueStatus> queues) {
  Table table{{"QUEUE", "WAITING", "DELAYED", "RUNNING", "DEAD", "OLDEST", ""}};
  for (const store::QueueStatus& queue : queues) {
    table.push_back({printable(queue.name), with_commas(queue.waiting), with_commas(queue.delayed),
                     with_commas(queue.running), with_commas(queue.dead),
                     queue.waiting > queue.delayed ? short_duration(queue.age) : "-", queue.paused ? "paused" : ""});
  }
  return aligned(table);
}

std::string describe_agents(std::span<const ops::AgentStatus> agents) {
  Table table{{"AGENT", "TYPE", "LIGHT", "STATE", "QUEUED", "REASON"}};
  for (const ops::AgentStatus& agent : agents) {
    table.push_back({agent.name, type_and_mode(agent), agent.light.name(), agent.state,
                     agent.has_queue ? with_commas(agent.backlog.queued) : "-", printable(agent.light.reason, 300)});
  }
  return aligned(table);
}

std::string type_and_mode(const ops::AgentStatus& agent) {
  return agent.mode.empty() ? agent.type : fmt::format("{} ({})", agent.type, agent.mode);
}

}  // namespace sluice::cli
