#pragma once

#include <string>

#include "zone/message.h"
#include "zone/sif/received.h"
#include "zone/sif/registration.h"

/// From a queued message to what one SIF agent is sent.
namespace sluice::zone::sif {

/// What is kept in `Message::label`, so that delivering a message takes no parsing.
struct Label {
  static Label of(const Received& message);
  static Label of(const Config& config, const Message& message);
  [[nodiscard]] std::string encode() const;

  [[nodiscard]] bool is_named_in(const AgentAck& ack) const { return ack.id == id && ack.source_id == source_id; }

  std::string id;
  std::string source_id;
  /// Both parts are empty for an event that the zone has written, which each agent gets in its own.
  Dialect dialect{"", ""};
  Security security;
};

/// Throws a Fault if the agent's namespace or channel rules the message out.
void check_channel(const Label& label, const Registration& recipient);

/// What the SIF_Ack adds to a message that the agent pulls, at most.
size_t wrapping_bytes(const Config& config, const Subscriber& agent, const Registration& registration);

struct Outgoing {
  std::string text;
  /// The message's, if the agent has registered for that. Otherwise empty.
  std::string version;
};

/// A change in JSON becomes an event. Throws an Error that quotes no record if the agent can never be sent this.
Outgoing prepare(const Config& config, const Subscriber& agent, const Registration& registration,
                 const Message& message);

}  // namespace sluice::zone::sif
