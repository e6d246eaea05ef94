#pragma once

#include <string>
#include <vector>

#include "store/database.h"
#include "zone/message.h"

/// What the store knows of each agent that has a queue.
namespace sluice::zone {

struct AgentState {
  std::string name;
  /// A disabled agent may not speak, and is sent nothing. Its messages wait, as do those of one that sleeps.
  bool enabled = true;
  bool sleeping = false;
  /// Its events are frozen, while requests and responses pass.
  bool blocked = false;
  /// The event that it is working on meanwhile, or 0.
  MessageId blocked_on = 0;
  /// What a SIF agent has registered with, which the zone does not look into. Empty if it has not.
  std::string registration;

  Position acknowledged;
  /// As far as `hand_out` has given.
  Position handed;
  /// Rises whenever what was read ahead may no longer be sent: with a purge, and any change to the members above
  /// `acknowledged`.
  int64_t epoch = 0;
  /// The newest message in each lane. A filter may leave it out.
  Position newest;

  /// The epoch if there has been none.
  Instant last_contact;
  /// Why it cannot be reached, and since when; empty if it can.
  std::string failure;
  Instant failing_since;

  /// Whether reading on from `after` could give anything.
  [[nodiscard]] bool has_news(Position after) const {
    return enabled && !sleeping && (newest.exchanges > after.exchanges || (!blocked && newest.events > after.events));
  }
  [[nodiscard]] bool has_news() const { return has_news(acknowledged); }
};

/// The defaults for an agent that the store has not met. One query.
AgentState find_agent(sql::Connection& connection, const std::string& agent);
/// Those that it has met, by name, with the queues of jobs. One query, whose cost does not depend on the backlog.
std::vector<AgentState> list_agents(sql::Connection& connection);

/// A number that changes whenever anything is published, or any `epoch` rises. It reads one row, so it can be polled
/// every few milliseconds. Read it before whatever it guards.
int64_t read_pulse(sql::Connection& connection);

/// `find_agent`, which also keeps every other change to the zone waiting, but for acknowledgements of other agents.
/// A transaction that both publishes and changes an agent calls this or `publish` first, and so meets no deadlock.
AgentState lock_agent(sql::Connection& transaction, const std::string& agent);

/// These return whether anything has changed. If so they log it, with `by` unless that is empty.
bool set_enabled(sql::Connection& transaction, const std::string& agent, bool enabled, const std::string& by = {});
bool set_sleeping(sql::Connection& transaction, const std::string& agent, bool sleeping, const std::string& by = {});
/// `event`, unless it is 0, stays first in the queue, and is the only event that can be acknowledged by its id.
bool block(sql::Connection& transaction, const std::string& agent, MessageId event = 0, const std::string& by = {});
/// The event that it was blocked on comes again, unless it has been acknowledged before this.
bool unblock(sql::Connection& transaction, const std::string& agent, const std::string& by = {});

/// Also wakes and unblocks it. `registration` is not empty.
void register_agent(sql::Connection& transaction, const std::string& agent, const std::string& registration);
/// Ends its provisions and the requests that it has made, and purges its queue.
void unregister_agent(sql::Connection& transaction, const std::string& agent);

/// Sets `last_contact` and ends any failure, which is logged.
void note_contact(sql::Connection& transaction, const std::string& agent);
/// Logs an error, unless it was failing for the same reason.
void note_failure(sql::Connection& transaction, const std::string& agent, const std::string& reason);

}  // namespace sluice::zone
