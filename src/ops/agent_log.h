#pragma once

#include <string>
#include <vector>

#include "job/catalog.h"
#include "store/logs.h"

/// What the zone and the runs have said of agents. Each gives the newest `most`, oldest first.
namespace sluice::ops {

std::vector<store::LogEntry> read_agent_log(store::Database& store, const job::Catalog& catalog,
                                            const std::string& agent, size_t most);

/// Also those of a log that has been purged. For "", those of all agents, and of runs that name none.
std::vector<store::LogEntry> read_agent_errors(store::Database& store, const job::Catalog& catalog,
                                               const std::string& agent, size_t most);

}  // namespace sluice::ops
