#include <algorithm>

#include "cli/command.h"
#include "cli/output.h"
#include "connectors/queue/queue_agent.h"
#include "ops/json_reports.h"

namespace sluice::cli {
namespace {

Exit check(Invocation& invocation) {
  const job::Catalog& catalog = invocation.catalog();
  std::vector<std::string> names = ops::configured_agents(catalog);
  if (invocation.argument(0) == connectors::queue_agent_name)
    fail<UsageError>("the queue agent is the store itself. `sluice queue list` tries that.");
  if (invocation.argument(0) == "zone")
    fail<UsageError>("the zone agent is the store itself. `sluice status` tries that.");
  if (!invocation.argument(0).empty()) names = {invocation.argument(0)};

  const std::vector<ops::AgentCheck> checks = ops::check_agents(catalog, names);
  Table table;
  for (const ops::AgentCheck& result : checks)
    table.push_back({result.ok ? "ok" : "failed", result.name, result.type, result.detail});
  print(invocation.json() ? ops::checks_json(checks) : aligned(table));
  return std::ranges::all_of(checks, &ops::AgentCheck::ok) ? Exit::done : Exit::failed;
}

}  // namespace

Command check_command() { return {"check", {"[AGENT]"}, "Try each agent's connection, changing nothing", {}, check}; }

}  // namespace sluice::cli
