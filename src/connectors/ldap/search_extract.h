#pragma once

#include <memory>

#include "connectors/agent.h"
#include "connectors/ldap/server.h"

namespace sluice::connectors::ldap {

config::Shape search_shape();

/// The entries that a search finds, as records.
std::unique_ptr<Origin> read_search(const ServerSettings& server, config::Section& section);

}  // namespace sluice::connectors::ldap
