#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "ops/json_reports.h"

namespace sluice::cli {
namespace {

Exit validate(Invocation& invocation) {
  const job::Catalog& catalog = invocation.catalog();
  if (invocation.json()) return print(ops::problems_json({}));
  return print(fmt::format("The config is valid: {}, {}.\n", counted(catalog.agents.size(), "agent"),
                           counted(catalog.jobs.size(), "job")));
}

}  // namespace

Command validate_command() {
  return {"validate", {}, "Check the config, with no secrets and no connections", {}, validate};
}

}  // namespace sluice::cli
