#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "zone/agents.h"
#include "zone/sif/objects.h"
#include "zone/sif/protocol.h"

namespace sluice::zone::sif {

/// What an agent has announced in SIF_Provision, beside what the zone keeps as its provisions.
struct Announced {
  /// By `Op`.
  std::array<Topics, 3> publishes;
  Topics requests;
  Topics responds;
  /// Those for which it takes extended queries.
  Topics extended;
};

/// What is kept in `AgentState::registration`.
struct Registration {
  /// Nothing if it has not registered.
  static std::optional<Registration> of(const AgentState& state);
  [[nodiscard]] std::string encode() const;
  /// Unlike `register_agent`, it neither wakes nor unblocks the agent.
  void save(sql::Connection& transaction, const std::string& agent) const;

  [[nodiscard]] size_t buffer_for(const Subscriber& agent) const;

  std::string name;
  /// The one in which it gets the zone's own messages.
  Dialect dialect;
  std::vector<std::string> versions;
  uint64_t max_buffer = 0;
  /// Of the channel on which it gets its messages.
  Security security;

  bool is_pushed_to = false;
  /// Empty for the one in the config.
  std::string url;
  bool takes_gzip = true;
  bool takes_plain = true;

  /// It has sent SIF_Sleep. An operator's sleep does not end with SIF_GetMessage.
  bool chose_to_sleep = false;
  Announced announced;
};

/// Nothing unless there is such an agent, and it is registered.
std::optional<Registration> find_registration(sql::Connection& connection, const Subscriber* agent);

}  // namespace sluice::zone::sif
