#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ops/agent_status.h"
#include "run/resync_agent.h"
#include "store/audit.h"
#include "zone/send_again.h"

/// Each goes to the audit log, and throws a UsageError for an agent that it does not suit.
namespace sluice::ops {

enum class AgentSwitch { enable, disable, sleep, wake };

/// Returns whether that has changed anything.
bool switch_agent(store::Database& store, const job::Catalog& catalog, const std::string& name, AgentSwitch action,
                  const store::Decider& decider);

struct AgentPurge {
  /// With what is set aside.
  bool queue = false;
  bool aside = false;
  /// Of those that are set aside; empty for all.
  std::vector<zone::MessageId> ids;
  bool log = false;
};

/// Each is there if it was asked for.
struct Purged {
  std::optional<uint64_t> messages;
  std::optional<uint64_t> log_lines;

  /// "2 undelivered messages and 1 log line".
  [[nodiscard]] std::string text() const;
};

/// What `purge_agent` would remove now.
Purged plan_purge(store::Database& store, const job::Catalog& catalog, const std::string& name,
                  const AgentPurge& purge);
Purged purge_agent(store::Database& store, const job::Catalog& catalog, const std::string& name,
                   const AgentPurge& purge, const store::Decider& decider);

/// See `zone::send_again`.
zone::SentAgain retry_messages(store::Database& store, const job::Catalog& catalog, const std::string& name,
                               std::vector<zone::MessageId> ids, bool even_if_stale, const store::Decider& decider);

run::AgentResync resync_subscriber(const run::Environment& environment, const std::string& name,
                                   const store::Decider& decider);
uint64_t queued_by(const run::AgentResync& resync);

}  // namespace sluice::ops
