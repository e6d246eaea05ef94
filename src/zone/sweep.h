#pragma once

#include <functional>
#include <string>

#include "store/sweeper.h"
#include "zone/config.h"

namespace sluice::zone {

/// What is from these times or earlier goes.
struct Horizon {
  /// Messages that wait, or are set aside or kept back.
  Instant undelivered;
  /// The same for an agent or job that the config lacks; and objects that were deleted.
  Instant abandoned;
  /// The ids that publishers gave.
  Instant ids;
  Instant log;
  /// Of one agent's log, besides as many errors; 0 for any number.
  uint64_t most_log_lines = 0;
};

/// Told in the transaction that drops an agent's undelivered messages. `what` is a sentence that quotes no record.
using Alarm = std::function<void(sql::Connection& transaction, const std::string& agent, const std::string& what)>;

/// Drops undelivered messages that are past the horizon, each time with an error in the log and the alarm.
void drop_undelivered(store::Sweeper& sweeper, const Config& config, const Horizon& horizon, const Alarm& alarm);

/// Removes the messages that no queue points at any more, and the rest that is past the horizon.
void sweep_zone(store::Sweeper& sweeper, const Config& config, const Horizon& horizon);

}  // namespace sluice::zone
