#pragma once

#include "connectors/agent.h"

namespace sluice::connectors {

/// The agent type `sftp`: a folder of an SFTP server.
AgentType sftp_type();

}  // namespace sluice::connectors
