#include "base/text.h"
#include "cli/change_table.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/run_report.h"
#include "cli/signals.h"
#include "ops/briefing.h"
#include "run/pipeline.h"
#include "store/scratch_blobs.h"

namespace sluice::cli {
namespace {

std::vector<job::Job> chosen_jobs(Invocation& invocation) {
  if (invocation.has("all") != invocation.argument(0).empty())
    fail<UsageError>("name one job, as in `sluice plan JOB`, or give --all.");
  invocation.forbid_both("all", "param");
  if (!invocation.has("all")) return {invocation.catalog().job_with(invocation.argument(0), invocation.parameters())};
  std::vector<job::Job> jobs;
  for (const auto& [name, job] : invocation.catalog().jobs) {
    // A parent's plan covers its children.
    if (job.enabled && job.parent.empty() && !job.enabled_loads().empty()) jobs.push_back(job);
  }
  return jobs;
}

Exit plan(Invocation& invocation) {
  const std::vector<job::Job> jobs = chosen_jobs(invocation);
  const job::Catalog& catalog = invocation.catalog();
  const auto most = invocation.limit(0);
  const auto store = invocation.store_for_reading();
  const run::Environment environment{.store = *store, .catalog = catalog, .hand_back = Interruption::token()};
  std::vector<std::string> reports;
  std::vector<run::Result> results;
  for (const job::Job& job : jobs) {
    store::ScratchBlobs scratch(*store);
    run::Result& result = results.emplace_back(interruptibly([&] { return run::plan_job(environment, job, scratch); }));
    result.run.parameters = invocation.parameters();
    std::vector<store::RunRecord> runs = result.children;
    runs.insert(runs.begin(), result.run);
    std::optional<ops::Briefing> briefing;
    if (!result.run.trips.empty()) briefing = ops::brief(*store, scratch, catalog, result.run, runs);
    if (invocation.json()) {
      reports.push_back(ops::plan_json(result, briefing ? &briefing->explanation : nullptr));
      continue;
    }
    print((&job == jobs.data() ? "" : "\n") + describe_run(result.run, result.children));
    if (briefing) print(describe_points("What stands out", briefing->findings()));
    // A forgotten key looks like a first load, until the second run doubles the records.
    if (job.key.empty() && job.kind == job::JobKind::batch && !result.run.loads.empty())
      print("  The job has no `key`, so each run appends what it reads, with no safeguard.\n");
    if (most == 0) continue;
    if (ops::appends(result.run)) {
      print("  There are no records to show, as appends keep no change set.\n");
    } else {
      print_change_table(ops::Review(scratch, runs, catalog), most);
    }
  }
  if (invocation.json()) print((invocation.has("all") ? "[" + join(reports, ",") + "]" : reports.front()) + "\n");
  return worst_exit(results);
}

}  // namespace

Command plan_command() {
  return {"plan",
          {"[JOB]"},
          "Show what a run would change, and whether it would be held",
          {{"all", "", "Plan every enabled job"},
           {"limit", "N", "Also show the first N inserts, updates and deletes of each load"},
           param_option()},
          plan};
}

}  // namespace sluice::cli
