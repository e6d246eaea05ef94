#pragma once

#include <memory>
#include <string>

#include "connectors/agent.h"
#include "net/remote.h"

namespace sluice::connectors::http {

/// As `Agent::read_extract`. `agent` is its name, for messages.
std::unique_ptr<Origin> read_origin(config::Section& section, std::shared_ptr<net::Remote> remote,
                                    const std::string& agent);

}  // namespace sluice::connectors::http
