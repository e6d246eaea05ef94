#include "ops/json_reports.h"

#include <array>

#include "ops/json_parts.h"
#include "ops/type_list.h"
#include "run/stage.h"

namespace sluice::ops {
namespace {

Json load_json(const store::LoadRecord& load) {
  return {{"name", load.name},
          {"inserted", load.inserted},
          {"updated", load.updated},
          {"deleted", load.deleted},
          {"rejected", load.rejected},
          {"released", load.released},
          {"in_doubt", load.in_doubt},
          {"protected", load.spared},
          {"postponed", load.postponed},
          {"unapproved", load.unapproved},
          {"status", name_of(load.status)},
          {"adopted", load.adopted == 0 ? 0 : load.baseline},
          {"others", load.others},
          {"baseline", (load.first_load && load.adopted == 0) || load.change_set == 0 ? Json() : Json(load.baseline)},
          {"error", or_null(load.error)}};
}

Json trip_json(const store::Trip& trip) {
  Json json{{"load", trip.load},
            {"limit", trip.rule},
            {"actual", trip.actual},
            {"allowed", trip.allowed},
            {"message", trip.message}};
  if (!trip.child.empty()) json["child"] = trip.child;
  return json;
}

Json stages_json(const std::vector<store::StageTime>& stages) {
  Json json = Json::object();
  for (const auto& [stage, time] : stages) json[stage] = json.value(stage, int64_t{0}) + time.count();
  return json;
}

Json result_json(const run::Result& result) {
  Json json = record_json(result.run);
  if (!result.children.empty()) json["children"] = array_of(result.children, record_json);
  if (!result.warnings.empty()) json["warnings"] = result.warnings;
  return json;
}

}  // namespace

Json record_json(const store::RunRecord& run) {
  Json json{{"job", run.job},
            {"run", or_null(run.id)},
            {"status", name_of(run.status)},
            {"extracted", run.extracted},
            {"loads", array_of(run.loads, load_json)},
            {"command", run.command},
            {"started", iso_time(run.started)},
            {"finished", or_null(run.finished)},
            {"error", or_null(run.error)},
            {"trips", array_of(run.trips, trip_json)},
            {"worker", or_null(run.worker)},
            {"config", run.config == 0 ? Json() : Json(job::config_label(run.config))},
            {"params", run.parameters},
            {"stages", stages_json(run.stages)},
            {"invalid", run.invalid},
            {"counts", run.counts}};
  if (run.status == store::Status::planned) json["would_hold"] = is_holding(run);
  if (run.head_run != 0) json["head_run"] = run.head_run;
  if (run.blocked_by != 0) json["blocked_by"] = run.blocked_by;
  if (!run.decided_by.empty()) json["decision"] = {{"by", run.decided_by}, {"reason", run.decision_reason}};
  if (run.status == store::Status::held || run.status == store::Status::blocked) {
    json["release"] = {{"approve", "sluice approve " + run.decided_at()},
                       {"rollback", "sluice rollback " + run.decided_at()}};
  }
  return json;
}

Json baseline_json(const store::BaselineRecord& baseline) {
  return {{"job", baseline.job},
          {"load", baseline.load},
          {"place", baseline.place},
          {"key", baseline.key},
          {"records", baseline.records}};
}

bool is_holding(const store::RunRecord& run) {
  return run.status == store::Status::held || run.status == store::Status::blocked ||
         (run.status == store::Status::planned && !run.trips.empty());
}

std::string run_json(const run::Result& result) { return line(result_json(result)); }

std::string runs_json(std::span<const run::Result> results) { return line(array_of(results, result_json)); }

std::string trigger_json(const TriggerResult& result) {
  constexpr std::array<std::string_view, 3> ways{"queued", "merged", "repeated"};
  Json json = result_json({.run = result.run, .warnings = result.warnings, .children = result.children});
  json["trigger"] = ways.at(static_cast<size_t>(result.triggered.how));
  return line(json);
}

Json entry_json(const store::LogEntry& entry) {
  return {{"time", iso_time(entry.at)}, {"level", log::name_of(entry.level)}, {"job", entry.job},
          {"run", or_null(entry.run)},  {"agent", or_null(entry.agent)},      {"message", entry.message}};
}

std::string log_json(std::span<const store::LogEntry> entries) { return line(array_of(entries, entry_json)); }

std::string log_entry_json(const store::LogEntry& entry) { return line(entry_json(entry)); }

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

std::string problems_json(std::span<const config::Problem> problems, std::span<const config::Problem> notes) {
  const auto problem_json = [](const config::Problem& problem) -> Json {
    return {{"file", problem.location.file}, {"line", problem.location.line}, {"message", problem.message}};
  };
  return line({{"valid", problems.empty()},
               {"errors", array_of(problems, problem_json)},
               {"notes", array_of(notes, problem_json)}});
}

std::string types_json() {
  const auto agent_json = [](const TypeSummary& type) -> Json {
    return {{"name", type.name},
            {"roles", type.roles},
            {"kinds", type.kinds},
            {"source_kinds", type.source_kinds},
            {"summary", type.summary}};
  };
  const auto step_json = [](const TypeSummary& type) -> Json {
    return {{"name", type.name},
            {"kinds", type.kinds},
            {"takes", type.takes},
            {"gives", type.gives},
            {"summary", type.summary}};
  };
  return line(
      {{"agents", array_of(list_agent_types(), agent_json)}, {"steps", array_of(list_step_types(), step_json)}});
}

std::string files_json(std::span<const std::string> paths) {
  return line({{"files", std::vector<std::string>(paths.begin(), paths.end())}});
}

std::string error_json(const std::string& message) { return line({{"error", message}}); }

}  // namespace sluice::ops
