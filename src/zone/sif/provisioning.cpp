#include "zone/provisions.h"
#include "zone/sif/call.h"
#include "zone/sif/rights.h"

namespace sluice::zone::sif {
namespace {

ObjectList read_allowed(const Call& call, const Element& list, Right right) {
  ObjectList objects = read_objects(call.config, list, facts_of(right).if_bad);
  for (const std::string& topic : objects.topics) {
    if (right == Right::provide && is_provided_by_zone(object_of(topic)))
      refuse(bad_provided_object, "the zone itself provides {}", topic);
    require(call.agent, right, topic);
  }
  return objects;
}

}  // namespace

Outcome take_provision(const Call& call) {
  const auto read = [&](Right right) {
    return read_allowed(call, call.message.body().need(fmt::format("SIF_{}Objects", facts_of(right).name)), right);
  };
  const ObjectList provided = read(Right::provide);
  const Provisions provisions{provided.topics, read(Right::subscribe).topics};
  const ObjectList answered = read(Right::respond);
  Announced announced{.publishes = {read(Right::add).topics, read(Right::change).topics, read(Right::remove).topics},
                      .requests = read(Right::request).topics,
                      .responds = answered.topics,
                      .extended = answered.extended};
  announced.extended.insert(provided.extended.begin(), provided.extended.end());
  call.transact([&](sql::Connection& transaction, const AgentState& /*state*/, Registration& registration) {
    set_provisions(transaction, call.config, call.agent, provisions);
    registration.announced = announced;
    registration.save(transaction, call.agent.name);
  });
  return {};
}

Outcome take_object_list(const Call& call) {
  const Element& body = call.message.body();
  const bool adds = !body.name.starts_with("SIF_Un");
  const Right right = body.name.ends_with("rovide") ? Right::provide : Right::subscribe;
  const ObjectList objects =
      adds ? read_allowed(call, body, right) : read_objects(call.config, body, facts_of(right).if_bad);
  if (objects.topics.empty()) refuse(missing, "{} has no SIF_Object", body.name);
  call.transact([&](sql::Connection& transaction, const AgentState& /*state*/, Registration& registration) {
    Provisions provisions = provisions_of(transaction, call.agent);
    Topics& held = right == Right::provide ? provisions.provides : provisions.subscribes;
    Topics& extended = registration.announced.extended;
    for (const std::string& topic : objects.topics) {
      held.erase(topic);
      if (adds) held.insert(topic);
      if (right != Right::provide) continue;
      extended.erase(topic);
      if (adds && objects.extended.contains(topic)) extended.insert(topic);
    }
    set_provisions(transaction, call.config, call.agent, provisions);
    registration.save(transaction, call.agent.name);
  });
  return {};
}

}  // namespace sluice::zone::sif
