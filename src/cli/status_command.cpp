#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/run_report.h"
#include "ops/json_reports.h"

namespace sluice::cli {
namespace {

Exit status(Invocation& invocation) {
  const job::Catalog& catalog = invocation.catalog();
  const std::vector<ops::JobStatus> jobs = ops::job_statuses(invocation.store(), catalog);
  if (invocation.json()) return print(ops::status_json(jobs, catalog));

  Table table{{"JOB", "STATE", "LAST RUN", "BASELINES"}};
  std::string details;
  for (const ops::JobStatus& job : jobs) {
    std::vector<std::string> baselines;
    baselines.reserve(job.baselines.size());
    for (const store::BaselineRecord& baseline : job.baselines)
      baselines.push_back(fmt::format("{} {}", baseline.load, with_commas(baseline.records)));
    const auto& last = job.last_run;
    table.push_back({job.name, job.state,
                     last ? fmt::format("{}, {}, {}", last->id, name_of(last->status), short_time(last->started)) : "-",
                     join(baselines)});
    if (job.held_run)
      details += fmt::format("\n{} is held by run {}:\n{}", job.name, job.held_run->id, describe_hold(*job.held_run));
    if (job.state == "failed" && !last->error.empty())
      details += fmt::format("\n{} failed: {}\n", job.name, last->error);
  }
  return print(aligned(table) + details);
}

}  // namespace

Command status_command() { return {"status", {}, "Show each job's state, and why any is held", {}, status}; }

}  // namespace sluice::cli
