#include <optional>

#include "zone/queue.h"
#include "zone/set_aside.h"
#include "zone/sif/call.h"
#include "zone/sif/outgoing.h"
#include "zone/sif/undelivered.h"
#include "zone/spans.h"

namespace sluice::zone::sif {
namespace {

void wake_to_pull(const Call& call) {
  call.transact([&](sql::Connection& transaction, const AgentState& /*state*/, Registration& registration) {
    if (std::exchange(registration.chose_to_sleep, false))
      set_sleeping(transaction, call.agent.name, false, call.agent.name);
    registration.save(transaction, call.agent.name);
  });
}

/// An agent gets one message at a time, so it can only mean the first event, or the first request or response.
/// Its `position` takes no other message along.
std::optional<Message> find_named(const Call& call, const AgentAck& ack) {
  for (const auto lane : {&Position::events, &Position::exchanges}) {
    Position after{no_end, no_end};
    after.*lane = 0;
    Packet packet = call.reader.peek(call.agent.name, {}, after);
    if (packet.messages.empty() || !Label::of(call.config, packet.messages.front()).is_named_in(ack)) continue;
    Message& message = packet.messages.front();
    message.position = {};
    message.position.*lane = message.id;
    return std::move(message);
  }
  return std::nullopt;
}

void remove_from_queue(sql::Connection& transaction, const std::string& agent, const Message& message) {
  acknowledge_one(transaction, agent, message.position);
}

void give_up_on(const Call& call, sql::Connection& transaction, const Message& message, const std::string& reason) {
  report_set_aside(transaction, call.config, call.agent, message, reason);
  set_aside(transaction, call.agent.name, message, reason);
}

void take_final_ack(sql::Connection& transaction, const AgentState& state, const Registration& registration,
                    const std::optional<Message>& message) {
  // An agent that is pushed to may finish before the leader has recorded its block.
  const bool is_early = registration.is_pushed_to && state.blocked_on == 0;
  if (!message || message->kind != MessageKind::event || (message->id != state.blocked_on && !is_early))
    refuse(wrong_final_ack, "that is not the event on which this agent is blocked");
  remove_from_queue(transaction, state.name, *message);
  if (!is_early) unblock(transaction, state.name, state.name);
}

void take_pull_ack(const Call& call, sql::Connection& transaction, const AgentState& state, const AgentAck& ack,
                   const std::optional<Message>& message) {
  if (!message || later_of(message->position, state.handed) != state.handed)
    refuse(unknown_message, "this agent has been handed no such message, or has acknowledged it before");
  const bool blocks = !ack.error && ack.status == Status::intermediate;
  if (blocks && message->kind != MessageKind::event) refuse(blocks_no_event, "only an event can block");
  if (message->id == state.blocked_on && !blocks)
    refuse(final_ack_expected, "a blocked event takes only a final SIF_Ack");
  if (ack.asks_for_it_again()) return;
  if (blocks) {
    block(transaction, state.name, message->id, state.name);
  } else if (ack.error) {
    give_up_on(call, transaction, *message, ack.summary());
  } else if (ack.status == Status::immediate || ack.status == Status::duplicate) {
    remove_from_queue(transaction, state.name, *message);
  } else {
    refuse(protocol_error, "an agent's SIF_Ack has the code 1, 2, 3, 7 or 8");
  }
}

}  // namespace

Outcome get_message(const Call& call, Registration registration) {
  // Many messages in a row may have to be set aside. The next call goes on with them.
  constexpr std::chrono::seconds longest{5};
  if (registration.is_pushed_to) refuse(is_push_agent, "this agent has registered in Push mode");
  if (registration.chose_to_sleep) wake_to_pull(call);
  registration.security = call.channel.security;
  for (const Stopwatch watch; watch.elapsed() < longest;) {
    const Packet packet = call.reader.hand_out(call.agent.name, {});
    if (packet.messages.empty()) break;
    try {
      Outgoing outgoing = prepare(call.config, call.agent, registration, packet.messages.front());
      return {.data = std::move(outgoing.text), .version = std::move(outgoing.version)};
    } catch (const Error& error) {
      call.store.transact(
          [&](sql::Connection& transaction) { give_up_on(call, transaction, packet.messages.front(), error.what()); });
    }
  }
  return {.status = Status::no_message};
}

Outcome take_ack(const Call& call) {
  const AgentAck ack(call.message.body());
  const std::optional<Message> message = find_named(call, ack);
  call.transact([&](sql::Connection& transaction, const AgentState& state, Registration& registration) {
    if (!ack.error && ack.status == Status::finished) return take_final_ack(transaction, state, registration, message);
    if (registration.is_pushed_to) refuse(final_ack_expected, "an agent in Push mode posts only a final SIF_Ack");
    take_pull_ack(call, transaction, state, ack, message);
  });
  return {};
}

}  // namespace sluice::zone::sif
