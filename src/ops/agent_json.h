#pragma once

#include <span>
#include <string>

#include "ops/agent_controls.h"
#include "ops/agent_details.h"
#include "ops/agent_messages.h"

/// The JSON of each `agent` command, as one line. docs/zone/operating-the-zone.md gives the fields.
namespace sluice::ops {

std::string agents_json(std::span<const AgentStatus> agents);
std::string agent_details_json(const AgentDetails& details);
std::string messages_json(std::span<const ShownMessage> messages);
std::string switched_json(const AgentStatus& agent, bool has_changed);
std::string purged_json(const std::string& agent, const Purged& purged);
std::string sent_again_json(const std::string& agent, const zone::SentAgain& sent);
std::string agent_resync_json(const std::string& agent, const run::AgentResync& resync);

}  // namespace sluice::ops
