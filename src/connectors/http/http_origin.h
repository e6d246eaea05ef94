#pragma once

#include <memory>

#include "connectors/agent.h"
#include "net/remote.h"

namespace sluice::connectors::http {

/// As `Agent::read_extract`.
std::unique_ptr<Origin> read_origin(config::Section& section, std::shared_ptr<net::Remote> remote);

}  // namespace sluice::connectors::http
