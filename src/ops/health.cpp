#include "ops/health.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/queue/queue_agent.h"
#include "ops/fleet_status.h"
#include "ops/json_parts.h"
#include "ops/silent_fleet.h"

namespace sluice::ops {
namespace {

using Concerns = std::vector<Concern>;

void check_workers(const Status& status, Concerns& concerns) {
  if (status.fleet.leader.empty() && !live_configs(status).empty())
    concerns.push_back({"no_leader", "", "no worker leads, so no schedule ticks."});
  for (const WorkerStatus& each : status.workers) {
    if (each.worker.is_live() && !each.reason.empty())
      concerns.push_back({"failing_worker", each.worker.id, each.reason});
  }
}

void check_job(const JobStatus& job, uint64_t waiting_tasks, Concerns& concerns) {
  if (!job.note.empty() && !job.paused && (job.waiting_triggers + waiting_tasks > 0 || job.next_tick))
    concerns.push_back({"no_worker", job.name, job.note + "."});
  if (job.held_run) {
    concerns.push_back(
        {"held", job.name, fmt::format("run {} is held. See `sluice changes {}`.", job.held_run->id, job.name)});
  } else if (job.last_run && (job.state == "failed" || job.state == "partial")) {
    const store::RunRecord& run = *job.last_run;
    concerns.push_back({job.state, job.name,
                        fmt::format("run {} {}. See `sluice log --run {}`.", run.id,
                                    job.state == "failed" ? "failed" : "loaded only a part", run.id)});
  }
}

uint64_t tasks_due_for(const JobStatus& status, const job::Catalog& catalog,
                       std::span<const store::QueueStatus> queues) {
  const auto job = catalog.jobs.find(status.name);
  if (job == catalog.jobs.end() || job->second.kind != job::JobKind::realtime || job->second.queue() == nullptr)
    return 0;
  const auto queue = std::ranges::find(queues, job->second.queue()->queue, &store::QueueStatus::name);
  return queue == queues.end() || queue->paused ? 0 : queue->waiting - queue->delayed;
}

void check_queues(const Status& status, Concerns& concerns) {
  for (const HandlerStatus& handler : status.handlers) {
    if (handler.state == "failing") concerns.push_back({"failing_handler", handler.name, handler.note});
  }
  for (const store::QueueStatus& queue : status.queues) {
    if (queue.dead == 0) continue;
    concerns.push_back(
        {"dead_tasks", queue.name,
         fmt::format("it has {}. See `sluice queue show {} --dead`.", counted(queue.dead, "dead task"), queue.name)});
  }
}

}  // namespace

std::vector<Concern> find_concerns(store::Database& store, const job::Catalog& catalog) {
  Concerns concerns;
  if (std::string silence = store.get(describe_silence); !silence.empty())
    concerns.push_back({"silent_fleet", "", std::move(silence)});
  const Status status = read_status(store, catalog);
  check_workers(status, concerns);
  for (const JobStatus& job : status.jobs) check_job(job, tasks_due_for(job, catalog, status.queues), concerns);
  check_queues(status, concerns);
  // Any other agent is red through a job or a handler, which is listed already.
  for (const AgentStatus& agent : status.agents) {
    if (agent.has_queue && agent.light.is_red()) concerns.push_back({"failing_agent", agent.name, agent.light.reason});
  }
  return concerns;
}

std::string concerns_json(std::span<const Concern> concerns) {
  const auto convert = [](const Concern& concern) {
    return Json{{"code", concern.code}, {"subject", or_null(concern.subject)}, {"message", concern.message}};
  };
  return line({{"ok", concerns.empty()}, {"problems", array_of(concerns, convert)}});
}

}  // namespace sluice::ops
