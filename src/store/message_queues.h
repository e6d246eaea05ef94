#pragma once

#include <string>

#include "store/database.h"

/// As much of the zone's queues as it takes to forget one. The rest is in src/zone.
namespace sluice::store {

/// The row of `sluice_counters` that is the zone's pulse, its lock, and a bound on the ids that it has given.
constexpr std::string_view zone_counter = "zone";

/// What stands before a job's name in that of its queue of messages.
constexpr std::string_view job_queue_mark = "job:";

/// About how many messages wait in it: a pack that is partly acknowledged counts whole.
uint64_t count_message_queue(sql::Connection& connection, const std::string& name);

/// With its state, provisions and requests. Housekeeping then finds that nothing points at its messages.
void erase_message_queue(sql::Connection& transaction, const std::string& name);

}  // namespace sluice::store
