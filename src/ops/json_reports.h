#pragma once

#include <span>
#include <string>

#include "config/problems.h"
#include "ops/check_agents.h"
#include "ops/move_baseline.h"
#include "ops/status.h"
#include "run/environment.h"
#include "store/logs.h"

/// The JSON of each report, as one line. docs/commands.md gives the fields.
namespace sluice::ops {

std::string run_json(const run::Result& result);
std::string runs_json(std::span<const run::Result> results);
std::string status_json(std::span<const JobStatus> jobs, const job::Catalog& catalog);
std::string log_json(std::span<const store::LogEntry> entries);
std::string checks_json(std::span<const AgentCheck> checks);
std::string baselines_json(std::span<const store::BaselineRecord> baselines, const job::Catalog& catalog);
std::string moves_json(std::span<const BaselineMove> moves);
std::string problems_json(std::span<const config::Problem> problems);
std::string types_json();
std::string files_json(std::span<const std::string> paths);
std::string error_json(const std::string& message);

/// Whether the run stopped its job, was stopped by a hold or, for a plan, would be held.
bool is_holding(const store::RunRecord& run);

}  // namespace sluice::ops
