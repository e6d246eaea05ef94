#include <algorithm>

#include "base/text.h"
#include "cli/change_table.h"
#include "cli/command.h"
#include "cli/output.h"
#include "ops/change_filter.h"
#include "ops/choices.h"
#include "ops/review_page.h"
#include "store/scratch_blobs.h"

namespace sluice::cli {
namespace {

std::string chosen_change_format(const Invocation& invocation) {
  std::string format = invocation.text("format", invocation.json() ? "json" : "table");
  if (format != "table" && format != "html" && ops::find_change_format(format) == nullptr)
    fail<UsageError>("--format takes table, html, jsonl, json or csv, not {}.", quoted_value(format));
  if (!invocation.has("explain")) return format;
  if (format != "table" && format != "json") fail<UsageError>("--explain prints text or JSON, not {}.", format);
  for (const char* option : {"op", "column", "where", "unapproved", "limit"}) invocation.forbid_both("explain", option);
  return format;
}

ops::ChangeFilter chosen_change_filter(const Invocation& invocation) {
  ops::ChangeFilter filter{.columns = invocation.texts("column"), .unapproved = invocation.has("unapproved")};
  for (const std::string& list : invocation.texts("op")) {
    for (const std::string& operation : split(list, ',')) filter.operations.emplace_back(trim(operation));
  }
  const std::vector<std::string> conditions = invocation.texts("where");
  if (conditions.size() > 1) fail<UsageError>("give --where once, and join conditions with AND.");
  if (!conditions.empty() && trim(conditions.front()).empty()) fail<UsageError>("--where needs a condition.");
  filter.where = invocation.text("where");
  return filter;
}

void print_briefing(const ops::Briefing& briefing) {
  const store::RunRecord& run = briefing.run;
  print(fmt::format("{}, run {} of {}: {}\n", run.job, run.id, short_time(run.started), name_of(run.status)));
  if (!run.decided_by.empty()) print(briefing.decision() + "\n");
  print(describe_points(briefing.reasons_heading(), briefing.reasons));
  print(describe_points("What stands out", briefing.findings()));
}

void print_choices(const ops::Briefing& briefing) {
  Table table;
  for (const auto& [command, effect] : briefing.choices) table.push_back({"  " + command, effect});
  if (!table.empty()) print("\nTo decide:\n" + aligned(table));
}

void print_unapproved(ops::Review review, ops::ChangeFilter filter, size_t most) {
  const auto was_whole = [](const ops::Review::Load& load) { return load.changes.unapproved.empty(); };
  if (std::ranges::all_of(review.loads(), was_whole)) return;
  filter.unapproved = true;
  review.narrow(filter);
  print("\nNot approved:\n");
  print_change_table(review, most);
}

Exit changes(Invocation& invocation) {
  const std::string format = chosen_change_format(invocation);
  const ops::ChangeFilter filter = chosen_change_filter(invocation);
  const auto most = invocation.limit(format == "table" ? table_changes : INT64_MAX);
  const bool only_explains = invocation.has("explain");

  const job::Catalog& catalog = invocation.catalog();
  const std::string job = invocation.known_job(invocation.argument(0));
  store::Database& store = invocation.store();
  const store::RunRecord run = ops::run_with_changes(store, catalog, job, invocation.number("run", 0));
  const auto runs = ops::with_only_load(run::with_descendants(store, &catalog, run), invocation.text("load"));
  const store::ScratchBlobs blobs(store);
  ops::Review review(blobs, runs, catalog);
  review.narrow(filter);
  if (const ops::ChangeFormat* writer = ops::find_change_format(format); writer != nullptr && !only_explains) {
    writer->write(review, most, print);
    return Exit::done;
  }

  const ops::Briefing briefing = ops::brief(store, blobs, catalog, run, runs);
  if (format == "json") return print(ops::briefing_json(briefing));
  if (format == "html") {
    const auto limit = invocation.has("limit") ? std::optional(most) : std::nullopt;
    ops::ReviewPage{briefing, review, ops::describe_filter(filter), limit}.write(store, print);
    return Exit::done;
  }
  print_briefing(briefing);
  if (!only_explains && !filter.unapproved) print_change_table(review, most);
  if (!only_explains) print_unapproved({blobs, runs, catalog}, filter, most);
  print_choices(briefing);
  return Exit::done;
}

}  // namespace

Command changes_command() {
  return {"changes",
          {"JOB"},
          "Explain a change set and show its old and new values, by default the newest",
          {{"run", "ID", "The run whose changes to show"},
           {"load", "NAME", "Only this load's; in a family, NAME or JOB.NAME"},
           {"op", "OP", "Only these operations: insert, update or delete. May be repeated"},
           {"column", "NAME", "Only the updates that change this column. May be repeated"},
           {"where", "EXPR", "Only the changes that meet this condition on NAME, before.NAME and after.NAME"},
           {"unapproved", "", "Only the changes that a partial approval left out"},
           {"explain", "", "Only the explanation, without the changes"},
           {"format", "FORMAT", "table, html, jsonl, json or csv (default table)"},
           {"limit", "N",
            "The most inserts, updates and deletes to show of each load (default: 100 in a table, what fits in html, "
            "else all)"}},
          changes};
}

}  // namespace sluice::cli
