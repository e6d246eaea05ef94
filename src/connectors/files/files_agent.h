#pragma once

#include <memory>

#include "connectors/agent.h"
#include "connectors/files/transport.h"

namespace sluice::connectors {

/// The agent type `files`: a folder of this machine.
AgentType files_type();

/// An agent type that does all that `files` does, over the transport that `read` makes of an agent's keys.
AgentType transport_type(std::string name, std::string summary, config::Shape agent_shape,
                         std::shared_ptr<const Transport> (*read)(config::Section&));

}  // namespace sluice::connectors
