#pragma once

#include <string>
#include <vector>

#include "ops/agent_status.h"

namespace sluice::ops {

constexpr size_t most_shown_messages = 10'000;

/// A message as a person may see it.
struct ShownMessage {
  zone::MessageId id = 0;
  std::string topic;
  /// "event", "request" or "response".
  std::string kind;
  /// Empty unless it is a change in JSON.
  std::string op;
  std::string publisher;
  size_t bytes = 0;
  /// A JSON object with its sensitive values hidden; empty unless it was asked for.
  std::string values;
  /// These two are for one that is set aside.
  Instant at;
  std::string reason;
};

struct MessageQuery {
  bool aside = false;
  bool with_values = false;
  size_t most = 0;
};

/// The first that wait, as the agent would get them, or the last that were set aside. It changes nothing.
std::vector<ShownMessage> show_messages(store::Database& store, const job::Catalog& catalog, const AgentStatus& agent,
                                        const MessageQuery& query);

}  // namespace sluice::ops
