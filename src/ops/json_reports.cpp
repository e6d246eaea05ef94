#include "ops/json_reports.h"

#include <nlohmann/json.hpp>

#include "job/types.h"
#include "run/stage.h"

namespace sluice::ops {
namespace {

using Json = nlohmann::ordered_json;
using store::Status;

std::string line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"; }

template <class Items, class Convert>
Json array_of(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json or_null(int64_t number) { return number == 0 ? Json() : Json(number); }

Json load_json(const store::LoadRecord& load) {
  return {{"name", load.name},
          {"inserted", load.inserted},
          {"updated", load.updated},
          {"deleted", load.deleted},
          {"rejected", load.rejected},
          {"released", load.released},
          {"in_doubt", load.in_doubt},
          {"status", name_of(load.status)},
          {"baseline", load.first_load ? Json() : Json(load.baseline)},
          {"error", or_null(load.error)}};
}

Json trip_json(const store::Trip& trip) {
  return {{"load", trip.load},
          {"limit", trip.rule},
          {"actual", trip.actual},
          {"allowed", trip.allowed},
          {"message", trip.message}};
}

Json record_json(const store::RunRecord& run) {
  const bool finished = run.finished != Instant{};
  Json json{{"job", run.job},
            {"run", or_null(run.id)},
            {"status", name_of(run.status)},
            {"extracted", run.extracted},
            {"loads", array_of(run.loads, load_json)},
            {"command", run.command},
            {"started", iso_time(run.started)},
            {"finished", finished ? Json(iso_time(run.finished)) : Json()},
            {"error", or_null(run.error)},
            {"trips", array_of(run.trips, trip_json)}};
  if (run.status == Status::planned) json["would_hold"] = is_holding(run);
  if (run.blocked_by != 0) json["blocked_by"] = run.blocked_by;
  if (!run.decided_by.empty()) json["decision"] = {{"by", run.decided_by}, {"reason", run.decision_reason}};
  if (run.status == Status::held || run.status == Status::blocked) {
    json["release"] = {{"approve", "sluice approve " + run.job}, {"rollback", "sluice rollback " + run.job}};
  }
  return json;
}

Json result_json(const run::Result& result) {
  Json json = record_json(result.run);
  if (!result.warnings.empty()) json["warnings"] = result.warnings;
  return json;
}

Json baseline_json(const store::BaselineRecord& baseline) {
  return {{"job", baseline.job},
          {"load", baseline.load},
          {"place", baseline.place},
          {"key", baseline.key},
          {"records", baseline.records}};
}

}  // namespace

bool is_holding(const store::RunRecord& run) {
  return run.status == Status::held || run.status == Status::blocked ||
         (run.status == Status::planned && !run.trips.empty());
}

std::string run_json(const run::Result& result) { return line(result_json(result)); }

std::string runs_json(std::span<const run::Result> results) { return line(array_of(results, result_json)); }

std::string status_json(std::span<const JobStatus> jobs, const job::Catalog& catalog) {
  const auto job_json = [](const JobStatus& job) -> Json {
    return {{"name", job.name},
            {"state", job.state},
            {"last_run", job.last_run ? record_json(*job.last_run) : Json()},
            {"held_run", job.held_run ? record_json(*job.held_run) : Json()},
            {"baselines", array_of(job.baselines, baseline_json)}};
  };
  const auto agent_json = [](const auto& agent) -> Json {
    return {{"name", agent.first}, {"type", agent.second.type->name}, {"state", "enabled"}, {"queued", 0}};
  };
  return line({{"leader", nullptr},
               {"workers", Json::array()},
               {"jobs", array_of(jobs, job_json)},
               {"agents", array_of(catalog.agents, agent_json)},
               {"queues", Json::array()}});
}

std::string log_json(std::span<const store::LogEntry> entries) {
  return line(array_of(entries, [](const store::LogEntry& entry) -> Json {
    return {{"time", iso_time(entry.at)}, {"level", log::name_of(entry.level)}, {"job", entry.job},
            {"run", or_null(entry.run)},  {"agent", or_null(entry.agent)},      {"message", entry.message}};
  }));
}

std::string checks_json(std::span<const AgentCheck> checks) {
  return line(array_of(checks, [](const AgentCheck& check) -> Json {
    return {{"name", check.name}, {"type", check.type}, {"ok", check.ok}, {"detail", check.detail}};
  }));
}

std::string baselines_json(std::span<const store::BaselineRecord> baselines, const job::Catalog& catalog) {
  return line(array_of(baselines, [&](const store::BaselineRecord& baseline) {
    Json json = baseline_json(baseline);
    json["owned"] = run::find_owner(catalog, baseline) != nullptr;
    return json;
  }));
}

std::string moves_json(std::span<const BaselineMove> moves) {
  return line(array_of(moves, [](const BaselineMove& move) -> Json {
    return {{"from", baseline_json(move.from)}, {"to", baseline_json(move.to)}};
  }));
}

std::string problems_json(std::span<const config::Problem> problems) {
  const auto problem_json = [](const config::Problem& problem) -> Json {
    return {{"file", problem.location.file}, {"line", problem.location.line}, {"message", problem.message}};
  };
  return line({{"valid", problems.empty()}, {"errors", array_of(problems, problem_json)}});
}

std::string types_json() {
  const auto agent_json = [](const connectors::AgentType& type) -> Json {
    return {{"name", type.name}, {"roles", type.roles()}, {"kinds", {"batch"}}, {"summary", type.summary}};
  };
  const auto step_json = [](const steps::StepType& type) -> Json {
    return {{"name", type.name}, {"kinds", {"batch"}}, {"summary", type.summary}};
  };
  return line(
      {{"agents", array_of(job::agent_types(), agent_json)}, {"steps", array_of(job::step_types(), step_json)}});
}

std::string files_json(std::span<const std::string> paths) {
  return line({{"files", std::vector<std::string>(paths.begin(), paths.end())}});
}

std::string error_json(const std::string& message) { return line({{"error", message}}); }

}  // namespace sluice::ops
