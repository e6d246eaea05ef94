#include "cli/command.h"
#include "cli/run_report.h"
#include "run/pipeline.h"

namespace sluice::cli {
namespace {

Exit run_now(Invocation& invocation) {
  const job::Job& job = invocation.catalog().job(invocation.argument(0));
  return report_run(invocation, run::run_job(invocation.environment(), job));
}

}  // namespace

Command run_command() {
  return {"run", {"JOB"}, "Extract, compare, and load unless the safeguard holds it", {}, run_now};
}

}  // namespace sluice::cli
