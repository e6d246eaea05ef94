#pragma once

#include "config/problems.h"
#include "zone/config.h"

namespace sluice::zone::sif {

/// Reports the names that SIF cannot carry, and agents that could not be told apart. `root` is the whole config.
void check_agents(const Config& config, const config::Node& root, config::Problems& problems);

}  // namespace sluice::zone::sif
