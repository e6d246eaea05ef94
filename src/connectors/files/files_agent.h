#pragma once

#include "connectors/agent.h"

namespace sluice::connectors {

/// The agent type `files`: a folder of this machine.
AgentType files_type();

}  // namespace sluice::connectors
