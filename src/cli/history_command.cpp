#include "base/text.h"
#include "cli/change_table.h"
#include "cli/command.h"
#include "cli/output.h"
#include "ops/history.h"
#include "run/held_runs.h"
#include "store/scratch_blobs.h"

namespace sluice::cli {
namespace {

using ops::History;

std::string circumstances_of(const History::Event& event) {
  const store::RunRecord& run = event.run;
  std::vector<std::string> parts;
  if (event.outcome == History::Outcome::held) parts.emplace_back("held, not loaded");
  if (event.outcome == History::Outcome::unconfirmed) parts.emplace_back("not known to have arrived");
  if (!run.decided_by.empty()) parts.push_back(run::describe_decision(run));
  return parts.empty() ? "" : "  (" + join(parts, "; ") + ")";
}

std::vector<std::string> history_row(const History::Event& event) {
  const store::RunRecord& run = event.run;
  std::vector<std::string> row{"  " + short_time(std::max(run.started, run.finished)), fmt::format("run {}", run.id)};
  const ops::Review::Load& load = event.review.loads().front();
  const auto render = [&](const Changes& changes) {
    row.emplace_back(event.outcome == History::Outcome::adopted ? "adopt" : name_of(changes.ops.front()));
    row.push_back(describe_values(load.changes.layout, changes, 0) + circumstances_of(event));
    return Buffer();
  };
  event.review.read(load, 1, render, [](std::string_view) {});
  return row;
}

std::string describe_history(const History& history) {
  Table table;
  std::ranges::transform(history.events, std::back_inserter(table), history_row);
  std::string text = history.load + ":\n" + aligned(table);
  if (table.empty()) text += "  No change of this record is known.\n";
  if (!history.since) return text + "  There is no history yet, or its latest changes are no longer kept.\n";
  return text + fmt::format("  The history reaches back to {}run {}, at {}.\n",
                            history.is_whole ? "the first load, " : "", history.since->id,
                            short_time(history.since->started));
}

Exit show_history(Invocation& invocation) {
  const job::Job& job = invocation.catalog().job(invocation.argument(0));
  const auto store = invocation.store_for_reading();
  store::ScratchBlobs scratch(*store);
  const std::vector<History> histories =
      ops::find_history(*store, scratch, job, invocation.text("load"), std::span(invocation.arguments()).subspan(1));
  if (invocation.json()) return print(ops::history_json(job.name, histories));
  std::vector<std::string> parts;
  std::ranges::transform(histories, std::back_inserter(parts), describe_history);
  return print(join(parts, "\n"));
}

}  // namespace

Command history_command() {
  return {"history",
          {"JOB", "KEY..."},
          "Show when, and by which run, one record has changed",
          {{"load", "NAME", "Only this load"}},
          show_history};
}

}  // namespace sluice::cli
