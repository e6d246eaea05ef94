#include "job/read_zone.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/zone/subscriber_agent.h"
#include "net/addresses.h"
#include "zone/selector.h"
#include "zone/sif/check_agents.h"

namespace sluice::job {
namespace {

const config::Location& key_location(const config::Node& root, const zone::Subscriber& agent, std::string_view key) {
  return root.find("agents")->find(agent.name)->find(key)->location;
}

void check_providers(const zone::Config& zone, const config::Node& root, config::Problems& problems) {
  std::map<std::string, std::string> providers;
  for (const auto& [name, agent] : zone.subscribers) {
    if (agent.speaks_sif()) continue;
    for (const std::string& topic : agent.provide) {
      const std::string& first = providers.try_emplace(topic, name).first->second;
      if (first == name) continue;
      problems.add(
          key_location(root, agent, "provide"),
          fmt::format("the agent \"{}\" also provides {}, and a topic has one provider.", first, quoted_value(topic)));
    }
  }
}

/// Where a load names all its columns, a subscription's can be checked before any message is sent.
void check_subscription(const zone::Subscription& subscription, const Job& job, const Load& load) {
  if (subscription.takes_all()) return;
  const std::string publisher = fmt::format("{} of job \"{}\"", load.label(), job.name);
  if (connectors::topic_of(load.destination.get())->outbound)
    fail("{} publishes SIF events, to which `where` and `columns` cannot be applied.", publisher);
  std::vector<std::string> named = zone::Selector(subscription).read().names();
  if (!subscription.topic.ends_with('*')) std::ranges::copy(subscription.columns, std::back_inserter(named));
  for (const std::string& column : named) {
    if (names_column(load.columns, column)) continue;
    const bool is_sensitive = names_column(job.sensitive_columns(), column);
    if (!is_sensitive && names_column(load.columns, "*")) continue;
    fail("`subscribe` names the column {}, which {} does not publish{}.{}", quoted_value(column), publisher,
         is_sensitive ? ", as it is sensitive" : "", suggest(column, load.columns));
  }
}

/// A message does not say which of its members are sensitive, so a job that extracts it must.
void check_consumer(const Job& consumer, const Job& job, const Load& load) {
  const std::vector<std::string>& read = topic_of(consumer)->columns;
  for (const std::string& column : load.columns) {
    if (!names_column(job.sensitive_columns(), column) || names_column(consumer.sensitive, column)) continue;
    if (!read.empty() && !names_column(read, column)) continue;
    fail(
        R"("{}" extracts from the topic to which "{}" publishes the sensitive column {}. Add it to `sensitive` here too.)",
        consumer.name, job.name, quoted_value(column));
  }
}

void check_audience(const zone::Config& zone, const Catalog& catalog, const Job& job, const config::Node& root,
                    config::Problems& problems) {
  for (const Load* load : job.enabled_loads()) {
    const connectors::TopicLoad* target = connectors::topic_of(load->destination.get());
    if (target == nullptr) continue;
    for (const auto& entry : zone.subscribers) {
      const zone::Subscription* subscription = entry.second.subscription_to(target->topic);
      if (subscription == nullptr) continue;
      problems.attempt(key_location(root, entry.second, "subscribe"),
                       [&] { check_subscription(*subscription, job, *load); });
    }
    for (const auto& entry : catalog.jobs) {
      const Job& consumer = entry.second;
      if (topic_of(consumer) != nullptr && topic_of(consumer)->topic == target->topic && !target->outbound)
        problems.attempt(consumer.location, [&] { check_consumer(consumer, job, *load); });
    }
  }
}

}  // namespace

std::shared_ptr<const zone::Config> read_zone(const zone::Settings& settings, const Catalog& catalog,
                                              const config::Node& root, config::Problems& problems) {
  const auto zone = std::make_shared<zone::Config>(zone::Config{settings});
  for (const auto& [name, entry] : catalog.agents) {
    if (const zone::Subscriber* agent = connectors::subscriber_of(entry.agent.get())) zone->subscribers[name] = *agent;
  }
  for (const auto& [name, job] : catalog.jobs) {
    if (const auto* extract = topic_of(job)) zone->consumers[zone::queue_of_job(name)] = extract->topic;
  }
  if (const config::Node* table = root.find("zone")) {
    for (const auto& [key, time] :
         {std::pair{"retention", settings.retention}, std::pair{"request_timeout", settings.request_timeout}}) {
      if (time.count() == 0) problems.add(table->find(key)->location, fmt::format("`{}` must be longer than 0.", key));
    }
    for (const std::string& rule : settings.trusted_proxies)
      problems.attempt(table->find("trusted_proxies")->location, [&] { net::AddressRule::parse(rule); });
  }
  check_providers(*zone, root, problems);
  zone::sif::check_agents(*zone, root, problems);
  for (const auto& entry : catalog.jobs) {
    if (problems.count() == 0) check_audience(*zone, catalog, entry.second, root, problems);
  }
  return zone;
}

void read_topic_coverage(config::Section& section, Extract& extract) {
  if (connectors::topic_of(extract.origin.get()) == nullptr || section.context().appends) return;
  extract.coverage = Coverage::delta;
  if (!section.has("duplicates")) extract.on_duplicate = diff::OnDuplicate::last;
  for (const char* key : {"delta", "scope"}) {
    if (section.has(key)) section.report(key, fmt::format("a topic is always a delta. Remove `{}`.", key));
  }
}

}  // namespace sluice::job
