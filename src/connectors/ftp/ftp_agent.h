#pragma once

#include "connectors/agent.h"

namespace sluice::connectors {

/// The agent type `ftp`: a folder of an FTP server.
AgentType ftp_type();

}  // namespace sluice::connectors
