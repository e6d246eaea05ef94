#pragma once

#include <string>

#include "store/database.h"
#include "zone/sif/protocol.h"

/// The two objects that the zone itself provides.
namespace sluice::zone::sif {

std::string agent_acl_xml(const Config& config, const Subscriber& agent);

/// `channel` is that of whoever asks. No agent's URL is shown, since nothing else may guard it.
std::string zone_status_xml(sql::Connection& connection, const Config& config, Security channel);

}  // namespace sluice::zone::sif
