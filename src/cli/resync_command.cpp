#include "cli/command.h"
#include "cli/run_report.h"
#include "run/pipeline.h"

namespace sluice::cli {
namespace {

Exit resync(Invocation& invocation) {
  const job::Job& job = invocation.catalog().job(invocation.argument(0));
  return report_run(invocation, run::run_job(invocation.environment(), job,
                                             {.resend = true, .adopt_columns = invocation.has("adopt-columns")}));
}

}  // namespace

Command resync_command() {
  return {"resync",
          {"JOB"},
          "Run, and send every record again whether it changed or not",
          {{"adopt-columns", "", "Take the source's columns as they are now"}},
          resync};
}

}  // namespace sluice::cli
