#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "zone/agents.h"

namespace sluice::zone {

/// Follows the agents' states for all who wait for messages in one process, at the cost of one small query an interval.
/// Thread-safe.
class Watch {
 public:
  using States = std::shared_ptr<const std::vector<AgentState>>;

  static constexpr Milliseconds interval{15};

  explicit Watch(store::Database& store) : store_(store) {}

  /// The same list for as long as nothing is published and no `epoch` rises. While one caller asks the store, the
  /// others get the old list, which at first is null.
  States states();

 private:
  store::Database& store_;
  std::mutex mutex_;
  bool is_asking_ = false;
  std::optional<Stopwatch> since_asking_;
  std::optional<int64_t> pulse_;
  States states_;
};

/// Null if the store has not met the agent.
const AgentState* state_in(const Watch::States& states, const std::string& agent);

}  // namespace sluice::zone
