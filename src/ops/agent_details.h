#pragma once

#include <string>
#include <vector>

#include "ops/agent_status.h"
#include "store/logs.h"
#include "zone/config.h"

namespace sluice::ops {

/// All that `agent show` reports. It has no address or token, since those may be secrets.
struct AgentDetails {
  AgentStatus status;
  /// The newest few.
  std::vector<store::LogEntry> errors;
  /// Null unless it is a subscriber of the config.
  const zone::Subscriber* subscriber = nullptr;
  std::string source_id;
  std::string language;
  /// For a SIF agent, only what it has taken up.
  std::vector<std::string> subscribes;
  std::vector<std::string> provides;
  std::vector<std::string> publishes;
  /// Those that it has made or must answer.
  size_t open_requests = 0;
};

AgentDetails read_agent_details(store::Database& store, const job::Catalog& catalog, const std::string& name);

}  // namespace sluice::ops
