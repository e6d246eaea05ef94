#pragma once

#include <optional>

#include "zone/push_language.h"

namespace sluice::zone::sif {

/// `zone::push_route`, for a SIF agent.
std::optional<PushRoute> push_route(const Config& config, const Subscriber& agent, const AgentState& state);

}  // namespace sluice::zone::sif
