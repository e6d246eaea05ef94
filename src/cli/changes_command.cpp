#include "base/text.h"
#include "cli/change_table.h"
#include "cli/command.h"
#include "cli/output.h"
#include "ops/change_formats.h"
#include "store/scratch_blobs.h"

namespace sluice::cli {
namespace {

store::RunRecord chosen_run(Invocation& invocation, const std::string& job) {
  const int64_t id = invocation.number("run", 0);
  if (id == 0) {
    const auto newest = invocation.store().get(store::newest_run_with_changes, job);
    if (!newest) fail("job \"{}\" has no change set yet. `sluice plan {}` shows what a run would change.", job, job);
    return *newest;
  }
  const auto run = invocation.store().get(store::find_run, id);
  if (!run || run->job != job) fail<UsageError>("job \"{}\" has no run {}. See `sluice runs {}`.", job, id, job);
  if (run->loads.empty()) fail("run {} is {} and has no change set.", id, name_of(run->status));
  return *run;
}

Exit changes(Invocation& invocation) {
  const std::string format = invocation.text("format", invocation.json() ? "json" : "table");
  const std::map<std::string, decltype(&ops::write_csv)> writers{
      {"jsonl", ops::write_jsonl}, {"json", ops::write_json}, {"csv", ops::write_csv}};
  if (format != "table" && !writers.contains(format))
    fail<UsageError>("--format takes table, jsonl, json or csv, not {}.", quoted_value(format));
  const auto most = static_cast<size_t>(invocation.number("limit", format == "table" ? table_changes : INT64_MAX));

  const job::Catalog& catalog = invocation.catalog();
  const std::string job = invocation.known_job(invocation.argument(0));
  const store::RunRecord run = chosen_run(invocation, job);
  const store::ScratchBlobs blobs(invocation.store());
  const ops::Review review(blobs, run, catalog.jobs.contains(job) ? &catalog.job(job) : nullptr,
                           invocation.text("load"));
  if (format == "table") {
    print(fmt::format("{}, run {} of {}: {}\n", job, run.id, short_time(run.started), name_of(run.status)));
    print_change_table(review, most);
  } else {
    writers.at(format)(review, most, print);
  }
  return Exit::done;
}

}  // namespace

Command changes_command() {
  return {"changes",
          {"JOB"},
          "Show a change set with its old values, by default the newest",
          {{"run", "ID", "The run whose changes to show"},
           {"load", "NAME", "Only this load's"},
           {"format", "FORMAT", "table, jsonl, json or csv (default table)"},
           {"limit", "N",
            "The most inserts, updates and deletes to show of each load (default: 100 in a table, else all)"}},
          changes};
}

}  // namespace sluice::cli
