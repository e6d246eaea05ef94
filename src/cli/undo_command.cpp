#include "base/text.h"
#include "cli/change_table.h"
#include "cli/decision.h"
#include "cli/output.h"
#include "cli/run_report.h"
#include "ops/json_reports.h"
#include "run/undo.h"
#include "store/controls.h"
#include "store/scratch_blobs.h"

namespace sluice::cli {
namespace {

void show_undo(Invocation& invocation, const run::Undo& undo, const store::Blobs& scratch) {
  const auto most = invocation.limit(table_changes);
  const run::Result& preview = undo.preview();
  print(fmt::format("{}: these changes take back run {}.\n", preview.run.job, undo.run()));
  print_change_table(ops::Review(scratch, preview.run, &invocation.catalog().job(preview.run.job), ""), most);
  for (const store::RunRecord& child : preview.children) {
    print(fmt::format("\nOf its child {}:\n", child.job));
    print_change_table(ops::Review(scratch, child, &invocation.catalog().job(child.job), ""), most);
  }
  print("\n");
  for (const std::string& note : undo.notes()) print(fmt::format("Note: {}.\n", note));
  print("\n");
  flush_output();
}

Exit undo_last_load(Invocation& invocation) {
  const job::Job& job = invocation.catalog().job(invocation.argument(0));
  if (job.key.empty()) fail<UsageError>("job \"{}\" has no key, so it appends, and that cannot be undone.", job.name);
  if (!job.parent.empty() && !invocation.has("child")) {
    fail<UsageError>("job \"{}\" is a child. Run `sluice undo {}` for its family, or add --child to undo it alone.",
                     job.name, invocation.catalog().root_of(job).name);
  }
  const int64_t pinned = invocation.number("run", 0);
  const run::Environment environment = invocation.environment();
  if (const auto blocked = run::prepare_correction(environment, job, "undo")) return report_run(invocation, *blocked);

  store::ScratchBlobs scratch(environment.store);
  run::Undo undo(environment, job, pinned, scratch);
  if (!invocation.json()) show_undo(invocation, undo, scratch);
  if (invocation.has("dry-run")) {
    run::Result plan = undo.preview();
    plan.warnings = undo.notes();
    return print(invocation.json() ? ops::run_json(plan) : "Nothing was done, because of --dry-run.\n");
  }
  confirm(invocation, fmt::format("Take back run {}, and pause job \"{}\"?", undo.run(), job.name));

  const Exit exit =
      run_with_events(invocation, [&](const run::Environment&) { return undo.load(decider_of(invocation)); });
  if (!invocation.json() && environment.store.get(store::find_controls, job.name).paused) {
    print(fmt::format("\nThe job is paused until `sluice job resume {}`.{}\n", job.name,
                      exit == Exit::done ? "" : " Run this command again for what has not been undone."));
  }
  return exit;
}

}  // namespace

Command undo_command() {
  return {"undo",
          {"JOB"},
          "Take back the last load that changed anything, and pause the job",
          with_decider_options({{"run", "ID", "Refuse unless this is the run to take back"},
                                {"child", "", "Undo a child without its parent"},
                                {"dry-run", "", "Only show the changes"},
                                {"limit", "N", "Show this many inserts, updates and deletes of each load"},
                                yes_option()}),
          undo_last_load};
}

}  // namespace sluice::cli
