#include "cli/command.h"
#include "cli/decision.h"
#include "cli/run_report.h"

namespace sluice::cli {
namespace {

Exit rollback(Invocation& invocation) {
  const std::string job = invocation.known_job(invocation.argument(0));
  const run::Decision decision = confirm_decision(invocation, job, "Discard these changes?");
  // A hold can be discarded even while the config is broken.
  const job::Catalog no_config;
  return report_run(invocation, run::roll_back({invocation.store(), no_config}, job, decision));
}

}  // namespace

Command rollback_command() {
  return {"rollback",
          {"JOB"},
          "Discard the held changes, leaving the destinations as they are",
          decision_options(),
          rollback};
}

}  // namespace sluice::cli
