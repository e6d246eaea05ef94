#pragma once

#include <span>
#include <string>
#include <vector>

#include "store/database.h"
#include "zone/config.h"
#include "zone/message.h"

namespace sluice::zone {

/// A message from an outside agent.
struct Incoming {
  MessageKind kind = MessageKind::event;
  /// A response takes its request's.
  std::string topic;
  /// The publisher's own. A message with one that this publisher has used before, for the same topic or request, is
  /// ignored. May be empty.
  std::string id;
  /// One JSON object, and for an event a change. Its members `id`, `topic`, `kind`, `from`, `request_id`, `packet` and
  /// `more_packets` are the zone's to set, and are dropped.
  std::string text;

  /// `text` is any bytes, and is passed on as it is.
  bool is_opaque = false;
  /// For an opaque event, whose rights depend on it.
  Op op = Op::insert;
  /// Kept beside the message for those who read it, such as what names it in an acknowledgement.
  std::string label;
  /// The one agent that gets it. For an event, that must have the right to subscribe; for a request, to respond.
  std::string to;

  /// For a request: kept as `Request::notes`.
  std::string notes;
  /// For a response: `Request::reference`, its number from 1, and whether another follows.
  std::string request_id;
  int64_t packet = 1;
  bool more_packets = false;
};

struct Published {
  uint64_t accepted = 0;
  uint64_t duplicates = 0;
  /// For each message that was given; 0 for a duplicate, or an event that waits for `more`.
  std::vector<MessageId> ids;
};

/// `most_message_bytes`, or less if the server's statements are too short for that.
size_t message_limit(const sql::Connection& connection);

/// Checks the messages' shape and the agent's rights, and stores each once, in order. Throws Refused for the first that
/// fails. Publishers take turns, from here to the commit.
///
/// An event goes to those who subscribe to its topic at this moment, by `config`. A request goes to the topic's
/// provider, as `{"id", "topic", "kind": "request", "from", ...}`. That answers with the request's `id` as its
/// `request_id`, and the requester gets `{"id", "topic", "kind": "response", "from", "request_id", "packet",
/// "more_packets", ...}`, where `request_id` is the id that it gave, if it gave one.
///
/// With `more`, the events are kept back until this agent's next call without it, even one with no messages. Then they
/// all appear at once, so that no job sees half of another zone's run.
Published publish(sql::Connection& transaction, const Config& config, const Subscriber& agent,
                  std::span<const Incoming> messages, bool more = false);

/// Whether `publish` would ignore an opaque message with this id.
bool is_duplicate(sql::Connection& connection, const std::string& agent, const std::string& id);

/// Makes it so, for a message that the zone answers itself.
void claim_id(sql::Connection& transaction, const std::string& agent, const std::string& id);

/// A message of the zone's own, for `message.to` or, if that is empty, for the topic's subscribers. Nothing is checked,
/// and no request is opened or closed.
MessageId publish_as_zone(sql::Connection& transaction, const Config& config, const Incoming& message);

}  // namespace sluice::zone
