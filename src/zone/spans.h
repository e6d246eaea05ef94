#pragma once

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "zone/agents.h"
#include "zone/config.h"

/// Packs lie in streams: one for each topic, and some for each agent. A queue is a position, and the spans of streams
/// that the agent is to get. For the zone's own use.
namespace sluice::zone {

/// No topic's name starts with one of these marks.
inline std::string own_events_stream(const std::string& agent) { return "@" + agent; }
inline std::string exchanges_stream(const std::string& agent) { return "?" + agent; }
/// What an agent has published with `more`. Its ids count from 1, and no span points at it.
inline std::string kept_back_stream(const std::string& agent) { return "+" + agent; }

/// The `through` of a span that is still open.
constexpr MessageId no_end = std::numeric_limits<MessageId>::max();

struct Span {
  std::string stream;
  MessageId after = 0;
  /// Never past the stream's newest message.
  MessageId through = 0;
  bool is_open = false;
  /// The subscription's filter and columns, which serve once the config no longer has it.
  std::string selection;

  [[nodiscard]] MessageId Position::* lane() const {
    return stream.starts_with('?') ? &Position::exchanges : &Position::events;
  }
  /// What is left of it after `position` comes after this.
  [[nodiscard]] MessageId start(Position position) const { return std::max(after, position.*lane()); }
};

struct Queue {
  AgentState state;
  std::vector<Span> spans;
};

/// Each is as of one moment, so no message below the `through` of any span is yet to be committed.
Queue read_queue(sql::Connection& connection, const std::string& agent);
std::vector<Queue> read_queues(sql::Connection& connection);

std::string encode_selection(const Subscription& subscription);
Subscription decode_selection(const Span& span);

inline Position later_of(Position one, Position other) {
  return {std::max(one.events, other.events), std::max(one.exchanges, other.exchanges)};
}

/// Takes the lock that orders all publishing, and changes the pulse.
void lock_zone(sql::Connection& transaction);

/// Makes `assignments` to the agent's row, which is added if it is missing.
void update_agent(sql::Connection& transaction, const std::string& agent, std::string_view assignments,
                  sql::Params values = {});

}  // namespace sluice::zone
