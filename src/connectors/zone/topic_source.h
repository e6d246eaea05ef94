#pragma once

#include <memory>

#include "connectors/zone/zone_agent.h"

namespace sluice::connectors {

/// The messages that wait in the job's queue now, and that the request's `zone::Checkpoint` has not had. It takes none
/// off the queue. It is a `tables::CursorSource`.
std::unique_ptr<Source> open_topic(const TopicExtract& extract, const ExtractRequest& request);

}  // namespace sluice::connectors
