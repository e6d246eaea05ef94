#include "worker/topic_lookout.h"

#include "run/follow_topic.h"
#include "zone/config.h"

namespace sluice::worker {

void TopicLookout::look(const View& view, std::vector<std::string>& ready) {
  // So soon is a retry or the end of a hold noticed.
  constexpr std::chrono::seconds longest_lull{2};
  for (const job::Job* job : view.topic_jobs) {
    const std::string queue = queue_of(*job);
    const zone::Watch::States states = watch_.states();
    const zone::AgentState* state = zone::state_in(states, zone::queue_of_job(job->name));
    const zone::MessageId newest = state == nullptr ? 0 : state->newest.events;
    const auto lull = lulls_.find(queue);
    if (lull != lulls_.end() && lull->second.newest == newest && lull->second.age.elapsed() < longest_lull) continue;
    if (run::is_topic_due(store_, *job)) {
      lulls_.erase(queue);
      ready.push_back(queue);
    } else {
      lulls_[queue] = {newest};
    }
  }
}

}  // namespace sluice::worker
