#pragma once

#include "connectors/agent.h"
#include "zone/config.h"

namespace sluice::connectors {

AgentType subscriber_type();

/// Null unless it is of that type.
const zone::Subscriber* subscriber_of(const Agent* agent);

}  // namespace sluice::connectors
