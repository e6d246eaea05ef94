#pragma once

#include <span>
#include <string>

#include "config/problems.h"
#include "ops/check_agents.h"
#include "ops/fleet_status.h"
#include "ops/job_controls.h"
#include "ops/move_baseline.h"
#include "ops/queues.h"
#include "ops/trigger.h"
#include "run/environment.h"
#include "store/logs.h"

/// The JSON of each report, as one line. docs/running/commands.md gives the fields.
namespace sluice::ops {

std::string run_json(const run::Result& result);
std::string runs_json(std::span<const run::Result> results);
/// The run, and how it was queued.
std::string trigger_json(const TriggerResult& result);
std::string enqueued_json(const std::string& queue, const store::Enqueued& enqueued);
std::string status_json(const Status& status, const job::Catalog& catalog);
std::string workers_json(std::span<const WorkerStatus> workers);
std::string queues_json(std::span<const store::QueueStatus> queues);
std::string tasks_json(const TaskList& list);
/// `outcome` names what was done to `count` tasks.
std::string tasks_changed_json(const std::string& queue, const std::string& outcome, uint64_t count);
/// `noun` is "job" or "queue".
std::string paused_json(const std::string& noun, const std::string& name, bool paused);
std::string cancelled_json(const std::string& job, const Cancelled& cancelled);
std::string trace_json(const std::string& job, log::Level level, Milliseconds duration);
std::string log_json(std::span<const store::LogEntry> entries);
std::string log_entry_json(const store::LogEntry& entry);
std::string checks_json(std::span<const AgentCheck> checks);
std::string baselines_json(std::span<const store::BaselineRecord> baselines, const job::Catalog& catalog);
std::string moves_json(std::span<const BaselineMove> moves);
std::string problems_json(std::span<const config::Problem> problems, std::span<const config::Problem> notes = {});
std::string types_json();
std::string files_json(std::span<const std::string> paths);
std::string error_json(const std::string& message);

/// Whether the run stopped its job, was stopped by a hold or, for a plan, would be held.
bool is_holding(const store::RunRecord& run);

}  // namespace sluice::ops
