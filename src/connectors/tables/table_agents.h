#pragma once

#include "connectors/agent.h"

namespace sluice::connectors {

AgentType sqlite_type();
/// Covers MariaDB.
AgentType mysql_type();
AgentType postgres_type();

}  // namespace sluice::connectors
