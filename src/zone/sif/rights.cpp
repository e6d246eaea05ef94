#include "zone/sif/rights.h"

#include "zone/sif/objects.h"

namespace sluice::zone::sif {

bool has_right(const Subscriber& agent, Right right, const std::string& topic) {
  switch (right) {
    case Right::provide: return agent.may_provide(topic);
    case Right::subscribe: return agent.subscription_to(topic) != nullptr;
    case Right::add: return agent.may_publish(topic, Op::insert);
    case Right::change: return agent.may_publish(topic, Op::update);
    case Right::remove: return agent.may_publish(topic, Op::remove);
    case Right::request: return agent.may_request(topic) || is_provided_by_zone(topic);
    case Right::respond: return agent.may_respond(topic);
  }
  return false;
}

void require(const Subscriber& agent, Right right, const std::string& topic) {
  if (has_right(agent, right, topic)) return;
  const RightFacts& facts = facts_of(right);
  refuse(facts.if_denied, "this agent lacks the right {} for {}, which `{}` in its config would give", facts.name,
         topic, facts.key);
}

}  // namespace sluice::zone::sif
