#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "zone/agents.h"
#include "zone/push_language.h"

namespace sluice::zone::sif {

/// `zone::push_route`, for an agent of any language. It holds until the agent's `epoch` rises.
std::optional<PushRoute> push_route(const Config& config, const Subscriber& agent, const AgentState& state);

/// `language`, but that it refuses an event whose SIF_Security asks for encryption unless `is_encrypted`.
std::unique_ptr<PushLanguage> heeding_encryption(const Config& config, std::unique_ptr<PushLanguage> language,
                                                 std::function<bool()> is_encrypted);

}  // namespace sluice::zone::sif
