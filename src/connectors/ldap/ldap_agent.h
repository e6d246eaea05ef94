#pragma once

#include "connectors/agent.h"

namespace sluice::connectors {

AgentType ldap_type();

}  // namespace sluice::connectors
