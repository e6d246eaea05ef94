#include <set>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/run_report.h"
#include "ops/json_reports.h"

namespace sluice::cli {
namespace {

using How = store::Triggered::How;

void report(const Invocation& invocation, const ops::TriggerResult& result) {
  if (invocation.json()) {
    print(ops::trigger_json(result));
    return;
  }
  if (result.triggered.how == How::merged) print("An equal trigger was waiting, and this one has joined it.\n");
  if (result.triggered.how == How::repeated) print("That slot has been used, so nothing more was queued.\n");
  print(describe_run(result.run, result.children));
}

/// The worker has logged these where the caller cannot see them.
void log_errors(const store::RunRecord& run) {
  const log::Subject subject{run.job, run.id};
  if (!run.error.empty()) log::write(log::Level::error, run.error, subject);
  for (const store::LoadRecord& load : run.loads) {
    if (!load.error.empty() && load.error != run.error)
      log::write(log::Level::error, fmt::format("load \"{}\" failed: {}", load.name, load.error), subject);
  }
}

/// A slot's run may have been held, and since then rolled back or be on its way through `approve`.
Exit exit_of_attempt(const store::RunRecord& run) {
  return run.status == store::Status::rolled_back || run.status == store::Status::running ? Exit::held : exit_of(run);
}

Exit trigger(Invocation& invocation) {
  if (invocation.has("timeout") && !invocation.has("wait")) fail<UsageError>("--timeout is for --wait.");
  if (invocation.has("slot") && invocation.text("slot").empty())
    fail<UsageError>("--slot is empty. Give it some text.");
  std::optional<Milliseconds> patience;
  if (invocation.has("timeout")) patience = invocation.duration("timeout", {});
  const job::Catalog& catalog = invocation.catalog();
  const std::string& job = catalog.job(invocation.argument(0)).name;

  ops::TriggerResult result =
      ops::trigger(invocation.store(), catalog, job, invocation.parameters(), invocation.text("slot"));
  std::set<std::string> said;
  const auto warn = [&](const std::string& warning) {
    if (said.insert(warning).second) log::write(log::Level::warning, warning, {job});
  };
  for (const std::string& warning : result.warnings) warn(warning);
  if (!invocation.has("wait")) {
    report(invocation, result);
    return Exit::done;
  }

  const int64_t id = result.triggered.trigger.id;
  const auto last = ops::await_trigger(invocation.store(), id, patience, warn);
  if (!last) {
    log::write(log::Level::error,
               fmt::format("--timeout has passed, but the trigger stands. `sluice job cancel {}` ends it.", job),
               {job});
    result.run = invocation.store().get(ops::run_of_trigger, id);
    report(invocation, result);
    return Exit::failed;
  }
  log_errors(*last);
  report(invocation, {result.triggered, *last, {}, invocation.store().get(store::runs_under, last->id)});
  return exit_of_attempt(*last);
}

}  // namespace

Command trigger_command() {
  return {"trigger",
          {"JOB"},
          "Queue a run for a worker",
          {{"wait", "", "Wait for its last attempt, and exit as that run did"},
           {"timeout", "DURATION", "Stop waiting after this long, and exit 1; the run goes on"},
           {"slot", "TEXT", "A name for the occasion, such as today's date; the same slot twice is one run"},
           param_option()},
          trigger};
}

}  // namespace sluice::cli
