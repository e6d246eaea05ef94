#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/database.h"
#include "zone/message.h"

namespace sluice::store {
class Lease;
}

/// Taking messages off an agent's queue.
namespace sluice::zone {

struct Acknowledgement {
  std::string agent;
  /// From `Reader::read` for this agent.
  Position position;
};

/// One statement for all, which reads, deletes and logs nothing. It never moves a queue back, so a repeat, or a
/// position that a purge has passed, does nothing. Each agent comes at most once.
void acknowledge(sql::Connection& transaction, std::span<const Acknowledgement> acknowledgements);
void acknowledge_one(sql::Connection& transaction, const std::string& agent, Position position);

/// The same with no transaction around it, which saves three round trips: the statement itself proves the lease.
/// False if that is lost.
[[nodiscard]] bool acknowledge_alone(const store::Lease& lease, std::span<const Acknowledgement> acknowledgements);

enum class [[nodiscard]] Acknowledged {
  now,
  already,
  /// It is not a message that this agent has been handed. Nothing has changed.
  never_handed_out,
};

/// For an agent that pulls: takes the message, and all that were handed out before it, off its queue. While the agent
/// is blocked, a request or response takes no event along. It does not unblock.
Acknowledged acknowledge_id(sql::Connection& transaction, const std::string& agent, MessageId id);

struct Backlog {
  /// Before any filter.
  uint64_t queued = 0;
  /// When the first of those was published; the epoch if there is none.
  Instant oldest;
  uint64_t set_aside = 0;
  /// Of its own events, those that wait for the end of a `more`.
  uint64_t kept_back = 0;
};

/// Its cost does not depend on the length of the queue.
Backlog backlog_of(sql::Connection& connection, const std::string& agent);

/// Empties the queue, wholly or up to `through`, with what is set aside, and unblocks it. Returns how many messages
/// that was, and logs an error if there were any.
uint64_t purge_queue(sql::Connection& transaction, const std::string& agent, const std::string& by,
                     std::optional<Position> through = {});

}  // namespace sluice::zone
