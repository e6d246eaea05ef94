#include "zone/watch.h"

#include <algorithm>

namespace sluice::zone {

Watch::States Watch::states() {
  std::unique_lock lock(mutex_);
  if (is_asking_ || (since_asking_ && since_asking_->elapsed() < interval)) return states_;
  is_asking_ = true;
  since_asking_.emplace();
  const std::optional<int64_t> known = pulse_;
  lock.unlock();
  int64_t pulse = 0;
  States fresh;
  try {
    store_.use([&](sql::Connection& connection) {
      pulse = read_pulse(connection);
      if (pulse != known) fresh = std::make_shared<const std::vector<AgentState>>(list_agents(connection));
    });
  } catch (...) {
    lock.lock();
    is_asking_ = false;
    throw;
  }
  lock.lock();
  is_asking_ = false;
  pulse_ = pulse;
  if (fresh) states_ = std::move(fresh);
  return states_;
}

const AgentState* state_in(const Watch::States& states, const std::string& agent) {
  if (!states) return nullptr;
  const auto found = std::ranges::find(*states, agent, &AgentState::name);
  return found == states->end() ? nullptr : &*found;
}

}  // namespace sluice::zone
