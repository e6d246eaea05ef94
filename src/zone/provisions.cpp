#include "zone/provisions.h"

#include <algorithm>

#include "base/text.h"
#include "store/statements.h"
#include "zone/spans.h"

namespace sluice::zone {
namespace {

Provisions configured_provisions(const Subscriber& agent) {
  Provisions provisions{{agent.provide.begin(), agent.provide.end()}};
  for (const Subscription& subscription : agent.subscribe) provisions.subscribes.insert(subscription.topic);
  return provisions;
}

/// The next message of each topic that it has subscribed to is routed afresh.
void forget_routing(sql::Connection& transaction, const std::string& agent) {
  transaction.execute(
      "UPDATE sluice_streams SET routing = 0"
      " WHERE name IN (SELECT topic FROM sluice_provisions WHERE agent = ? AND provides = 0)",
      {agent});
}

void check_provisions(sql::Connection& connection, const Config& config, const Subscriber& agent,
                      const Provisions& provisions) {
  const auto require = [&](bool has_right, std::string_view verb, const std::string& topic) {
    if (!is_topic_name(topic))
      throw Refused(Refused::Why::malformed, fmt::format("{} cannot name a topic", quoted_value(topic)));
    if (!has_right)
      throw Refused(Refused::Why::forbidden, fmt::format("{} may not {} {}", agent.name, verb, quoted_value(topic)));
  };
  for (const std::string& topic : provisions.subscribes)
    require(agent.subscription_to(topic) != nullptr, "subscribe to", topic);
  for (const std::string& topic : provisions.provides) require(agent.may_provide(topic), "provide", topic);
  for (const std::string& topic : provisions.provides) {
    const Subscriber* other = provider_of(connection, config, topic);
    if (other == nullptr || other->name == agent.name) continue;
    throw Refused(Refused::Why::provider_exists, fmt::format("{} provides {}", other->name, quoted_value(topic)));
  }
}

}  // namespace

Provisions provisions_of(sql::Connection& connection, const Subscriber& agent) {
  if (!agent.speaks_sif()) return configured_provisions(agent);
  Provisions provisions;
  store::for_each_row(connection, "SELECT provides, topic FROM sluice_provisions WHERE agent = ?", {agent.name},
                      [&](store::Cursor& row) {
                        const bool provides = row.integer() != 0;
                        const std::string topic = row.text();
                        if (provides ? agent.may_provide(topic) : agent.subscription_to(topic) != nullptr)
                          (provides ? provisions.provides : provisions.subscribes).insert(topic);
                      });
  return provisions;
}

void end_provisions(sql::Connection& transaction, const std::string& agent) {
  lock_zone(transaction);
  forget_routing(transaction, agent);
  transaction.execute("DELETE FROM sluice_provisions WHERE agent = ?", {agent});
}

void set_provisions(sql::Connection& transaction, const Config& config, const Subscriber& agent,
                    const Provisions& provisions) {
  end_provisions(transaction, agent.name);
  check_provisions(transaction, config, agent, provisions);
  store::Bulk rows(transaction, store::Bulk::insert("sluice_provisions", "agent, provides, topic"));
  for (const std::string& topic : provisions.subscribes) rows.add({agent.name, 0, topic});
  for (const std::string& topic : provisions.provides) {
    // Another's provision, which has lost its right, must not come back beside this one.
    transaction.execute("DELETE FROM sluice_provisions WHERE topic = ? AND provides = 1", {topic});
    rows.add({agent.name, 1, topic});
  }
  rows.flush();
  forget_routing(transaction, agent.name);
}

const Subscriber* provider_of(sql::Connection& connection, const Config& config, const std::string& topic) {
  for (const auto& [name, agent] : config.subscribers) {
    if (!agent.speaks_sif() && agent.may_provide(topic)) return &agent;
  }
  for (const std::string& name : store::select_texts(
           connection, "SELECT agent FROM sluice_provisions WHERE topic = ? AND provides = 1", {topic})) {
    if (const Subscriber* agent = config.find(name); agent != nullptr && agent->may_provide(topic)) return agent;
  }
  return nullptr;
}

}  // namespace sluice::zone
