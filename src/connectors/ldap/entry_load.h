#pragma once

#include <memory>

#include "connectors/agent.h"
#include "connectors/ldap/load_settings.h"

/// A load whose records are entries.
namespace sluice::connectors::ldap {

std::unique_ptr<Sink> open_entry_sink(const Load& load, const LoadRequest& request);

/// Null if its base does not exist.
std::shared_ptr<Contents> read_entries_back(const Load& load, const LoadRequest& request);

}  // namespace sluice::connectors::ldap
