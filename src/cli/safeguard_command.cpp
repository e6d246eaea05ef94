#include "cli/command.h"
#include "cli/output.h"
#include "ops/tuning_report.h"

namespace sluice::cli {
namespace {

Exit suggest_safeguard(Invocation& invocation) {
  const run::Environment environment = invocation.environment();
  const std::vector<ops::Tuning> tunings =
      ops::tune(environment.store, environment.catalog, invocation.argument(0), environment.clock());
  return print(invocation.json() ? ops::tuning_json(tunings) : ops::tuning_text(tunings));
}

}  // namespace

Command safeguard_command() {
  return {"safeguard suggest", {"JOB"}, "Propose limits from a job's history, as TOML to paste", {}, suggest_safeguard};
}

}  // namespace sluice::cli
