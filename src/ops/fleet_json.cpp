#include <algorithm>

#include "base/text.h"
#include "ops/housekeeping_json.h"
#include "ops/json_parts.h"
#include "ops/json_reports.h"

namespace sluice::ops {
namespace {

Json worker_json(const WorkerStatus& status) {
  const store::WorkerRecord& worker = status.worker;
  return {{"id", worker.id},
          {"pid", worker.process.pid},
          {"light", status.light},
          {"reason", or_null(status.reason)},
          {"host", worker.process.host},
          {"release", worker.release},
          {"role", worker.role},
          {"pools", worker.pools},
          {"threads", worker.threads},
          {"busy", worker.report.busy},
          {"state", worker.report.state},
          {"told_to_drain", worker.told_to_drain},
          {"started", iso_time(worker.started)},
          {"silent_ms", worker.silent_for.count()},
          {"config", job::config_label(worker.config)},
          {"warning", or_null(worker.report.warning)},
          {"outdated_jobs", status.outdated_jobs}};
}

Json job_json(const JobStatus& job) {
  return {{"name", job.name},
          {"state", job.state},
          {"built_in", false},
          {"left_behind", job.left_behind.empty() ? Json() : tally_json(job.left_behind)},
          {"paused", job.paused},
          {"pool", or_null(job.pool)},
          {"waiting_triggers", job.waiting_triggers},
          {"next_tick", job.next_tick ? Json(iso_time(*job.next_tick)) : Json()},
          {"note", or_null(job.note)},
          {"parent", or_null(job.parent)},
          {"children", job.children},
          {"held_at", job.held_at},
          {"last_run", job.last_run ? record_json(*job.last_run) : Json()},
          {"held_run", job.held_run ? record_json(*job.held_run) : Json()},
          {"baselines", array_of(job.baselines, baseline_json)}};
}

Json jobs_json(const Status& status) {
  Json jobs = array_of(status.jobs, job_json);
  for (const run::BuiltInStatus& job : status.housekeeping.jobs) {
    jobs.push_back(job_json({.name = job.name, .state = job.state()}));
    jobs.back().update({{"built_in", true}, {"housekeeping", sweep_json(job)}});
  }
  return jobs;
}

Json queue_json(const store::QueueStatus& queue) {
  return {{"name", queue.name},       {"waiting", queue.waiting}, {"running", queue.running},   {"dead", queue.dead},
          {"delayed", queue.delayed}, {"paused", queue.paused},   {"age_ms", queue.age.count()}};
}

/// An object goes in as it was written, since parsing would round its numbers. Anything else goes in as a string.
std::string payload_json(const std::string& payload) {
  const std::string text(trim(payload));
  if (!text.starts_with('{') || text.find('\0') != std::string::npos || !Json::accept(text)) return compact(payload);
  return on_one_line(text);
}

std::string task_json(const ShownTask& shown) {
  const std::string start = unclosed({{"id", shown.id},
                                      {"available", iso_time(shown.available)},
                                      {"attempts", shown.attempts},
                                      {"error", or_null(shown.error)},
                                      {"members", shown.members}});
  return fmt::format("{}\"payload\":{}}}", start, shown.payload ? payload_json(*shown.payload) : "null");
}

}  // namespace

Json handler_json(const HandlerStatus& handler) {
  return {{"name", handler.name},
          {"state", handler.state},
          {"waiting", handler.waiting},
          {"dead", handler.dead},
          {"note", or_null(handler.note)}};
}

std::string status_json(const Status& status, const job::Catalog& catalog) {
  const auto config_json = [](const auto& config) -> Json {
    return {{"config", job::config_label(config.first)}, {"workers", config.second}};
  };
  return line({{"leader", or_null(status.fleet.leader)},
               {"term", status.fleet.term},
               {"migrating", status.fleet.migrating},
               {"config", job::config_label(catalog.hash)},
               {"configs", array_of(live_configs(status), config_json)},
               {"workers", array_of(status.workers, worker_json)},
               {"jobs", jobs_json(status)},
               {"handlers", array_of(status.handlers, handler_json)},
               {"agents", array_of(status.agents, agent_json)},
               {"queues", array_of(status.queues, queue_json)}});
}

std::string workers_json(std::span<const WorkerStatus> workers) { return line(array_of(workers, worker_json)); }

std::string queues_json(std::span<const store::QueueStatus> queues) { return line(array_of(queues, queue_json)); }

std::string tasks_json(const TaskList& list) {
  std::vector<std::string> tasks;
  tasks.reserve(list.tasks.size());
  for (const ShownTask& task : list.tasks) tasks.push_back(task_json(task));
  return fmt::format("[{}]\n", join(tasks, ","));
}

std::string enqueued_json(const std::string& queue, const store::Enqueued& enqueued) {
  return line({{"queue", queue}, {"added", enqueued.added}, {"merged", enqueued.merged}});
}

std::string tasks_changed_json(const std::string& queue, const std::string& outcome, uint64_t count) {
  return line({{"queue", queue}, {outcome, count}});
}

std::string paused_json(const std::string& noun, const std::string& name, bool paused) {
  return line({{noun, name}, {"paused", paused}});
}

std::string cancelled_json(const std::string& job, const Cancelled& cancelled) {
  return line({{"job", job}, {"stopped", cancelled.was_running}, {"removed_triggers", cancelled.triggers}});
}

std::string trace_json(const std::string& job, log::Level level, Milliseconds duration) {
  return line({{"job", job},
               {"level", log::name_of(level)},
               {"for", level == log::Level::off ? Json() : Json(duration_text(duration))}});
}

}  // namespace sluice::ops
