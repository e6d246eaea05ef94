#include "base/text.h"
#include "cli/command.h"
#include "cli/history_chart.h"
#include "cli/output.h"
#include "ops/json_reports.h"
#include "run/held_runs.h"

namespace sluice::cli {
namespace {

constexpr size_t default_runs = 50;

std::vector<std::string> run_row(const store::RunRecord& run) {
  const auto count = [&](uint64_t number) { return run.status == store::Status::queued ? "-" : with_commas(number); };
  const std::string note = run.error.empty() ? run::describe_decision(run) : run.error;
  Milliseconds took{};
  for (const store::StageTime& stage : run.stages) took += stage.stage == "queued" ? Milliseconds() : stage.time;
  std::vector<std::string> subject{run.job};
  for (const auto& [name, value] : run.parameters) subject.push_back(printable(fmt::format("{}={}", name, value), 40));
  return {std::to_string(run.id),
          join(subject, " "),
          std::string(name_of(run.status)),
          short_time(run.started),
          run.stages.empty() ? "-" : duration_text(took),
          count(run.extracted),
          count(run.total(&store::LoadRecord::inserted)),
          count(run.total(&store::LoadRecord::updated)),
          count(run.total(&store::LoadRecord::deleted)),
          count(run.total(&store::LoadRecord::rejected)),
          run.worker.empty() ? "-" : printable(run.worker),
          printable(note, 120)};
}

Exit chart_runs(Invocation& invocation) {
  if (invocation.argument(0).empty()) fail<UsageError>("--chart draws one job. Run `sluice runs JOB --chart`.");
  const std::string by = invocation.text("by", "day");
  const std::optional<ops::Grain> grain = ops::grain_named(by);
  if (!grain) fail<UsageError>("--by takes day, week or month, not {}.", quoted_value(by));
  const auto most = invocation.limit(default_runs);
  const std::string job = invocation.known_job(invocation.argument(0));

  const job::Catalog* catalog = invocation.catalog_if_any();
  const std::string timezone = catalog != nullptr && catalog->jobs.contains(job) ? catalog->job(job).timezone : "UTC";
  const ops::ChangeHistory history = ops::change_history(invocation.store(), job, timezone, grain, most);
  const bool hide_outliers = invocation.has("hide-outliers");
  return print(invocation.json() ? ops::change_history_json(history, hide_outliers)
                                 : history_chart(history, hide_outliers, chart_width()));
}

Exit runs(Invocation& invocation) {
  if (invocation.has("chart")) return chart_runs(invocation);
  for (const char* option : {"by", "hide-outliers"})
    if (invocation.has(option)) fail<UsageError>("--{} goes with --chart.", option);
  const std::string job = invocation.argument(0).empty() ? "" : invocation.known_job(invocation.argument(0));
  std::vector<run::Result> results;
  Table table{{"RUN", "JOB", "STATUS", "STARTED", "TOOK", "EXTRACTED", "INSERTED", "UPDATED", "DELETED", "REJECTED",
               "WORKER", ""}};
  for (const store::RunRecord& run : invocation.store().get(store::list_runs, job, invocation.limit(default_runs))) {
    results.push_back({run});
    table.push_back(run_row(run));
  }
  if (invocation.json()) return print(ops::runs_json(results));
  return print(results.empty() ? "There are no runs.\n" : aligned(table));
}

}  // namespace

Command runs_command() {
  return {"runs",
          {"[JOB]"},
          "List runs, newest first, or chart a job's changes",
          {{"limit", "N", "How many runs, or periods of a chart (default 50)"},
           {"chart", "", "Draw the job's inserts, updates, deletes and holds"},
           {"by", "PERIOD", "Chart by day (the default), week or month"},
           {"hide-outliers", "", "Draw no bar for a period that dwarfs the rest"}},
          runs};
}

}  // namespace sluice::cli
