#pragma once

#include <functional>
#include <string>

#include "zone/reader.h"
#include "zone/sif/received.h"
#include "zone/sif/registration.h"

/// How the zone answers a SIF agent. Each function here throws a Fault for what it refuses, and has then changed
/// nothing, unless it says otherwise.
namespace sluice::zone::sif {

/// How a message came.
struct Channel {
  std::string address;
  Security security;
};

struct Outcome {
  Status status = Status::success;
  /// For SIF_Data.
  std::string data;
  /// Of the SIF_Ack. Empty for that of the message that it answers.
  std::string version;
};

/// One message from an agent that has been shown to be who it says.
struct Call {
  using Action = std::function<void(sql::Connection& transaction, const AgentState& state, Registration& registration)>;

  /// Runs `action` while nothing else can change the zone. Throws a Fault unless the agent is still registered.
  void transact(const Action& action) const;

  store::Database& store;
  Reader& reader;
  const Config& config;
  const Subscriber& agent;
  const Received& message;
  Channel channel;
};

/// Any message. A refusal is an error in the agent's log.
Outcome answer(const Call& call);

Outcome take_register(const Call& call);
Outcome take_unregister(const Call& call);

Outcome take_provision(const Call& call);
/// SIF_Provide, SIF_Unprovide, SIF_Subscribe and SIF_Unsubscribe.
Outcome take_object_list(const Call& call);

Outcome take_event(const Call& call);
Outcome take_request(const Call& call);
/// A packet that its request's responder gets wrong ends the request, and the requester is told.
Outcome take_response(const Call& call);
Outcome cancel_requests(const Call& call, const Element& command);

Outcome get_message(const Call& call, Registration registration);
Outcome take_ack(const Call& call);

}  // namespace sluice::zone::sif
