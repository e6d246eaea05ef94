#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/agent.h"
#include "zone/translation.h"

namespace sluice::connectors {

struct TopicExtract {
  std::string topic;
  /// Empty for those of the messages.
  std::vector<std::string> columns;
  /// Its job has no key.
  bool appends = false;
  /// Null unless it takes opaque events.
  std::shared_ptr<const zone::Inbound> inbound;
  /// Its job's.
  std::vector<std::string> key;
};

struct TopicLoad {
  std::string topic;
  /// Null unless it publishes opaque events.
  std::shared_ptr<const zone::Outbound> outbound;
};

/// The built-in agent `zone`.
AgentType zone_type();

std::unique_ptr<Origin> with_key(TopicExtract extract, std::vector<std::string> key);

/// These are null unless it is of that agent.
const TopicExtract* topic_of(const Origin* origin);
const TopicLoad* topic_of(const Destination* destination);

}  // namespace sluice::connectors
