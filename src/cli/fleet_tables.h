#pragma once

#include <span>
#include <string>

#include "ops/fleet_status.h"

namespace sluice::cli {

/// A table of the workers, then what is amiss with any of them, and which configs they have if those differ.
std::string describe_workers(const ops::Status& status);

std::string describe_queues(std::span<const store::QueueStatus> queues);

std::string describe_agents(std::span<const ops::AgentStatus> agents);
/// "files", or "subscriber (push)".
std::string type_and_mode(const ops::AgentStatus& agent);

}  // namespace sluice::cli
