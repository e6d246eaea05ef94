#pragma once

#include <memory>

#include "connectors/zone/zone_agent.h"
#include "job/catalog.h"

namespace sluice::job {

/// `Catalog::zone`, for a catalog that has its agents and jobs. Reports what is wrong between them.
std::shared_ptr<const zone::Config> read_zone(const zone::Settings& settings, const Catalog& catalog,
                                              const config::Node& root, config::Problems& problems);

/// Makes an extract from a topic a delta, and reports the keys that do not suit one.
void read_topic_coverage(config::Section& section, Extract& extract);

/// Null unless it extracts from a topic.
inline const connectors::TopicExtract* topic_of(const Job& job) {
  return connectors::topic_of(job.extract.origin.get());
}

}  // namespace sluice::job
