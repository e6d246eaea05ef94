#include "cli/run_report.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "cli/output.h"
#include "cli/signals.h"
#include "ops/follow_events.h"
#include "ops/json_reports.h"
#include "run/sequel.h"
#include "store/corrections.h"
#include "store/event_record.h"

namespace sluice::cli {
namespace {

using store::Status;

std::string_view forecast(const store::RunRecord& plan) {
  if (!plan.trips.empty()) return "be held";
  const auto would_fail = [](const store::LoadRecord& load) { return !load.error.empty(); };
  if (std::ranges::none_of(plan.loads, would_fail)) return "load";
  return std::ranges::all_of(plan.loads, would_fail) ? "fail" : "load in part";
}

std::string headline(const store::RunRecord& run) {
  const std::string subject = run.id == 0 ? run.job : fmt::format("{}, run {}", run.job, run.id);
  const bool reads_nothing = store::is_correction(run) || run.command == run::sequel_command;
  const std::string extracted = reads_nothing ? fmt::format("`{}` extracts nothing", run.command)
                                              : counted(run.extracted, "record") + " extracted";
  switch (run.status) {
    case Status::queued:
    case Status::running: return fmt::format("{}: {} since {}.", subject, name_of(run.status), short_time(run.started));
    case Status::blocked:
      return fmt::format("{}: blocked, as run {} is held. Nothing was extracted.", subject, run.blocked_by);
    case Status::held: return fmt::format("{}: held. {}, and nothing loaded.", subject, extracted);
    case Status::planned: return fmt::format("{}: a run would {}. {}.", subject, forecast(run), extracted);
    case Status::rolled_back: return fmt::format("{}: rolled back. These changes were discarded:", subject);
    case Status::failed: return fmt::format("{}: failed.{}", subject, run.loads.empty() ? " Nothing was loaded." : "");
    case Status::partial: return fmt::format("{}: partly loaded. {}.", subject, extracted);
    default: return fmt::format("{}: {}. {}.", subject, name_of(run.status), extracted);
  }
}

std::vector<std::string> load_row(const store::LoadRecord& load) {
  const bool sent = load.status == Status::loaded || load.status == Status::partial || load.status == Status::failed;
  std::vector<std::string> row{"  " + load.name, with_commas(load.inserted) + (sent ? " inserted" : " to insert"),
                               with_commas(load.updated) + (sent ? " updated" : " to update"),
                               with_commas(load.deleted) + (sent ? " deleted" : " to delete")};
  std::vector<std::string> notes;
  if (load.status == Status::failed) notes.emplace_back("failed");
  if (load.rejected > 0) notes.push_back(with_commas(load.rejected) + " rejected");
  if (load.in_doubt > 0) notes.push_back(with_commas(load.in_doubt) + " in doubt");
  if (load.released > 0) notes.push_back(with_commas(load.released) + " left to another load");
  if (load.spared > 0) notes.push_back(with_commas(load.spared) + " protected");
  if (load.postponed > 0) notes.push_back(counted(load.postponed, "delete") + " postponed");
  if (load.unapproved > 0) notes.push_back(with_commas(load.unapproved) + " not approved");
  if (load.adopted != 0) notes.push_back(with_commas(load.baseline) + (sent ? " adopted" : " to adopt"));
  if (load.others > 0) notes.push_back(with_commas(load.others) + " not in the source");
  if (load.first_load && load.adopted == 0 && !sent) notes.emplace_back("no baseline");
  if (!notes.empty()) row.push_back("(" + join(notes) + ")");
  return row;
}

}  // namespace

std::string describe_counts(const store::RunRecord& run) {
  Table loads;
  for (const store::LoadRecord& load : run.loads) loads.push_back(load_row(load));
  Table figures;
  if (run.invalid > 0) figures.push_back({"  rejected by steps", with_commas(run.invalid)});
  for (const auto& [name, count] : run.counts) figures.push_back({"  count " + printable(name), with_commas(count)});
  return headline(run) + "\n" + aligned(loads) + aligned(figures);
}

std::string describe_trips(const store::RunRecord& run) {
  std::string text;
  for (const store::Trip& trip : run.trips) text += fmt::format("  {}.\n", store::describe(trip));
  return text;
}

std::string describe_hold(const store::RunRecord& run) {
  return describe_trips(run) + "\n" +
         aligned({{"  sluice changes " + run.job, "shows the held changes"},
                  {"  sluice approve " + run.decided_at(), "loads them"},
                  {"  sluice rollback " + run.decided_at(), "discards them"}});
}

std::string describe_run(const store::RunRecord& run, std::span<const store::RunRecord> children) {
  std::string text = describe_counts(run);
  for (const store::RunRecord& child : children) text += describe_counts(child);
  if (ops::is_holding(run)) text += "\n" + (run.status == Status::planned ? describe_trips(run) : describe_hold(run));
  if (run::is_unfinished_approval(run) || std::ranges::any_of(children, run::is_unfinished_approval))
    text += fmt::format("\n  sluice approve {} --here  sends the rest of the approved changes\n", run.decided_at());
  if (run.status == Status::planned && run.blocked_by != 0) {
    text += fmt::format("  Until run {} is approved or rolled back, runs are blocked.\n", run.blocked_by);
  }
  return text;
}

Exit exit_of(const store::RunRecord& run) {
  if (ops::is_holding(run)) return Exit::held;
  if (run.status == Status::partial) return Exit::partial;
  return run.status == Status::failed ? Exit::failed : Exit::done;
}

Exit worst_exit(std::span<const run::Result> results) {
  for (const Exit exit : std::array{Exit::failed, Exit::held, Exit::partial}) {
    if (std::ranges::any_of(results, [&](const run::Result& result) { return exit_of(result.run) == exit; }))
      return exit;
  }
  return Exit::done;
}

Exit report_run(const Invocation& invocation, const run::Result& result) {
  print(invocation.json() ? ops::run_json(result) : describe_run(result.run, result.children));
  return exit_of(result.run);
}

Exit run_with_events(Invocation& invocation, const std::function<run::Result(const run::Environment&)>& work) {
  const run::Environment environment = invocation.environment();
  Exit exit = Exit::done;
  const Interruption interruption;
  ops::with_events(environment, [&] {
    exit = report_run(invocation, work(environment));
    flush_output();
  });
  Interruption::pass_on();
  return exit;
}

}  // namespace sluice::cli
