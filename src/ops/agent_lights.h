#pragma once

#include "ops/agent_status.h"

namespace sluice::ops {

/// For an agent of which all else is known.
Light light_of_queue(const AgentStatus& agent, const store::FleetState& fleet);

/// Gives each agent with no queue its `jobs`, and the worst light that their last runs and the handlers give it.
void add_uses(const job::Catalog& catalog, const Status& status, std::span<AgentStatus> agents);

}  // namespace sluice::ops
