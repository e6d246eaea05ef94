#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "job/types.h"
#include "ops/json_reports.h"

namespace sluice::cli {
namespace {

Exit types(Invocation& invocation) {
  if (invocation.json()) return print(ops::types_json());
  Table table{{"TYPE", "ROLE", "JOB KINDS", ""}};
  for (const connectors::AgentType& type : job::agent_types())
    table.push_back({type.name, join(type.roles()), "batch", type.summary});
  for (const steps::StepType& type : job::step_types()) table.push_back({type.name, "step", "batch", type.summary});
  return print(aligned(table));
}

}  // namespace

Command types_command() { return {"types", {}, "List the types of agent and step", {}, types}; }

}  // namespace sluice::cli
