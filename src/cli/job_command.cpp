#include "base/text.h"
#include "cli/command.h"
#include "cli/decision.h"
#include "cli/output.h"
#include "ops/housekeeping_reports.h"
#include "ops/json_reports.h"

namespace sluice::cli {
namespace {

Exit set_paused(Invocation& invocation, bool paused) {
  const std::string job = invocation.known_job(invocation.argument(0));
  ops::pause_job(invocation.store(), job, paused, decider_of(invocation));
  if (invocation.json()) return print(ops::paused_json("job", job, paused));
  if (!paused) return print(fmt::format("Job {} may run again.\n", job));
  return print(fmt::format("Job {0} is paused: no run of it starts until `sluice job resume {0}`.\n", job));
}

Exit cancel(Invocation& invocation) {
  const std::string job = invocation.known_job(invocation.argument(0));
  const ops::Cancelled cancelled = ops::cancel_job(invocation.store(), job, decider_of(invocation));
  if (invocation.json()) return print(ops::cancelled_json(job, cancelled));
  if (cancelled.was_running) print(fmt::format("Told the run of {} that is in progress to stop.\n", job));
  if (cancelled.triggers > 0)
    print(fmt::format("Removed {} of {}.\n", counted(cancelled.triggers, "waiting trigger"), job));
  if (!cancelled.was_running && cancelled.triggers == 0)
    print(fmt::format("Job {} has no run in progress or waiting, so there was nothing to cancel.\n", job));
  return Exit::done;
}

Exit trace(Invocation& invocation) {
  const auto level = log::level_named(invocation.argument(1));
  if (!level) fail<UsageError>("the level is trace, debug, info or off, not {}.", quoted_value(invocation.argument(1)));
  const Milliseconds duration = invocation.duration("for", std::chrono::hours(1));
  const std::string job = invocation.known_job(invocation.argument(0));
  ops::trace_job(invocation.store(), job, *level, duration);
  if (invocation.json()) return print(ops::trace_json(job, *level, duration));
  if (*level == log::Level::off) return print(fmt::format("Job {} is not traced now.\n", job));
  return print(fmt::format("Job {0} logs at the level {1} for {2}. Watch it with `sluice log {0} --follow`.\n", job,
                           log::name_of(*level), duration_text(duration)));
}

std::string describe_warnings(const ops::Forgetting& forgetting) {
  std::string text;
  for (const std::string& warning : forgetting.warnings) text += fmt::format("Warning: {}.\n", warning);
  return text;
}

Exit forget(Invocation& invocation) {
  const std::string job = invocation.argument(0);
  const job::Catalog* catalog = invocation.has("force") ? nullptr : &invocation.catalog();
  const bool asks = should_ask(invocation);
  if (asks) {
    const ops::Forgetting plan = ops::plan_forgetting(invocation.store(), catalog, job);
    if (!ask(fmt::format("This erases {} of job {}, for good. It touches no destination.\n{}Forget it?",
                         store::describe_tally(plan.state), job, describe_warnings(plan)))) {
      fail("nothing was erased.");
    }
  }
  const ops::Forgetting forgotten = ops::forget_job(invocation.store(), catalog, job, decider_of(invocation));
  if (invocation.json()) return print(ops::forgotten_json(forgotten));
  return print(fmt::format("Forgot job {}: erased {}. No destination was touched.\n{}", job,
                           store::describe_tally(forgotten.state), asks ? "" : describe_warnings(forgotten)));
}

}  // namespace

std::vector<Command> job_commands() {
  return {{"job pause",
           {"JOB"},
           "Keep a job's runs from starting",
           with_decider_options(),
           [](Invocation& invocation) { return set_paused(invocation, true); }},
          {"job resume",
           {"JOB"},
           "Let a paused job run again",
           with_decider_options(),
           [](Invocation& invocation) { return set_paused(invocation, false); }},
          {"job cancel",
           {"JOB"},
           "Stop a job's run in progress, and remove its waiting triggers",
           with_decider_options(),
           cancel},
          {"job trace",
           {"JOB", "LEVEL"},
           "Set a job's log level across the fleet: trace, debug, info or off",
           {{"for", "DURATION", "How long it lasts (default 1h)"}},
           trace},
          {"job forget",
           {"JOB"},
           "Erase all that the store has of a removed job, and touch no destination",
           with_decider_options({{"force", "", "Even if the config or a live worker still has the job"}, yes_option()}),
           forget}};
}

}  // namespace sluice::cli
