#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"

/// The zone's messages and queues. docs/zone/zone.md says how they are kept.
///
/// A function that takes a `transaction` must be called in one, and may be run again after a deadlock. One that takes a
/// `connection` only reads. None checks who is asking: `agent` must be a name that the caller has authenticated.
namespace sluice::zone {

/// Ids rise in the order of their commits, across all topics, with gaps. They follow the clock and have a random part,
/// so that a store that is restored from a backup gives none twice. They stay below 2^53.
using MessageId = int64_t;

constexpr size_t most_message_bytes = size_t{4} << 20;

/// Stores keep these numbers.
enum class MessageKind : uint8_t { event, request, response };

/// How far a queue has been read. It has two lanes, so that requests and responses can pass frozen events.
struct Position {
  MessageId events = 0;
  MessageId exchanges = 0;

  bool operator==(const Position&) const = default;
};

/// One message as one agent gets it. Copies are cheap, and keep the views alive.
struct Message {
  MessageId id = 0;
  MessageKind kind = MessageKind::event;
  /// `text` is just what was published, such as SIF's XML. Otherwise it is one JSON object with `id` and `topic`.
  bool is_opaque = false;
  /// The queue's next message was published together with this one, as by one run.
  bool more = false;
  /// Acknowledging this takes the message, and all that were read before it, off the queue.
  Position position;
  /// The same for the messages of one run, one resync or one call of `publish`.
  int64_t publication = 0;
  std::string_view topic;
  /// An agent's name, the `queue_of_job` of a job, or "" for the zone itself.
  std::string_view publisher;
  /// `Incoming::label`.
  std::string_view label;
  std::string_view text;
  std::shared_ptr<const void> owner;
};

/// The message as JSON. An opaque one is a string in the member `body`.
std::string json_of(const Message& message);

/// What an agent asked for cannot be done. Its transaction must be rolled back. It quotes no record.
class Refused : public Error {
 public:
  enum class Why {
    malformed,
    too_large,
    forbidden,        ///< The config does not give the agent that right.
    no_provider,      ///< Or the agent that the message is addressed to cannot take it.
    provider_exists,  ///< Another agent provides the topic.
    unknown_request,  ///< It is not open, or was not sent to this agent.
    wrong_packet,
  };

  Refused(Why why, const std::string& message) : Error(message), why_(why) {}

  [[nodiscard]] Why why() const { return why_; }

 private:
  Why why_;
};

}  // namespace sluice::zone
