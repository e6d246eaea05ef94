#include "ops/agent_details.h"

#include "ops/agent_log.h"
#include "zone/provisions.h"
#include "zone/requests.h"
#include "zone/sif/protocol.h"

namespace sluice::ops {

AgentDetails read_agent_details(store::Database& store, const job::Catalog& catalog, const std::string& name) {
  constexpr size_t most_errors = 5;
  const zone::Config& config = *catalog.zone;
  AgentDetails details{agent_status(store, catalog, name), read_agent_errors(store, catalog, name, most_errors),
                       config.find(name)};
  if (config.consumers.contains(name)) details.subscribes = {config.consumers.at(name)};
  if (details.subscriber == nullptr) return details;

  const zone::Subscriber& subscriber = *details.subscriber;
  const zone::Provisions provisions = store.get(zone::provisions_of, subscriber);
  details.source_id = subscriber.speaks_sif() ? zone::sif::source_id_of(subscriber) : config.source_id_for(subscriber);
  details.language = choices_of(subscriber.language).at(static_cast<size_t>(subscriber.language));
  details.subscribes.assign(provisions.subscribes.begin(), provisions.subscribes.end());
  details.provides.assign(provisions.provides.begin(), provisions.provides.end());
  for (const zone::PublishRight& right : subscriber.publish) details.publishes.push_back(right.topic);
  details.open_requests = store.get(zone::list_requests, name).size();
  return details;
}

}  // namespace sluice::ops
