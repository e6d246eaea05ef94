#include "base/text.h"
#include "cli/command.h"
#include "cli/decision.h"
#include "cli/output.h"
#include "ops/json_reports.h"
#include "run/stage.h"

namespace sluice::cli {
namespace {

Exit list_baselines(Invocation& invocation) {
  const job::Catalog& catalog = invocation.catalog();
  const std::vector<store::BaselineRecord> baselines = invocation.store().get(store::list_baselines);
  if (invocation.json()) return print(ops::baselines_json(baselines, catalog));
  Table table{{"BASELINE", "RECORDS", "KEY", "PLACE", ""}};
  for (const store::BaselineRecord& baseline : baselines) {
    table.push_back({baseline.name(), with_commas(baseline.records), join(baseline.key), baseline.place,
                     run::find_owner(catalog, baseline) == nullptr ? "(no load owns it)" : ""});
  }
  return print(aligned(table));
}

Exit move(Invocation& invocation) {
  const std::string from = invocation.argument(0);
  const auto moves =
      ops::move_baselines(invocation.environment(), from,
                          invocation.argument(1).empty() ? from : invocation.argument(1), decider_of(invocation));
  if (invocation.json()) return print(ops::moves_json(moves));
  for (const ops::BaselineMove& moved : moves) {
    print(fmt::format("Moved the baseline of {} ({}) to {}, at {}.\n", moved.from.name(),
                      counted(moved.to.records, "record"), moved.to.name(), moved.to.place));
  }
  const std::string& job = moves.front().to.job;
  if (invocation.store().get(store::find_job, job).held_run == 0) return Exit::done;
  return print(fmt::format(
      "Job \"{0}\" is still held. Run `sluice rollback {0}`, and its next run will use this baseline.\n", job));
}

}  // namespace

std::vector<Command> baseline_commands() {
  return {{"baseline list", {}, "List the baselines and their places", {}, list_baselines},
          {"baseline move",
           {"FROM", "[TO]"},
           "Carry a baseline over to a new name or place; each is JOB or JOB.LOAD",
           with_decider_options(),
           move}};
}

}  // namespace sluice::cli
