#include <algorithm>

#include "base/text.h"
#include "zone/provisions.h"
#include "zone/publish.h"
#include "zone/sif/call.h"
#include "zone/sif/events.h"
#include "zone/sif/grammar.h"
#include "zone/sif/open_request.h"
#include "zone/sif/outgoing.h"
#include "zone/sif/rights.h"
#include "zone/sif/status.h"
#include "zone/sif/undelivered.h"

namespace sluice::zone::sif {
namespace {

Incoming incoming_of(const Received& message, MessageKind kind) {
  return {.kind = kind,
          .id = message.id,
          .text = message.document.text,
          .is_opaque = true,
          .label = Label::of(message).encode()};
}

/// Runs `action` in the call's transaction, unless the agent has sent a message with this id before.
template <class Action>
Outcome unless_repeated(const Call& call, Action action) {
  Outcome outcome;
  call.transact([&](sql::Connection& transaction, const AgentState& /*state*/, Registration& registration) {
    const bool is_repeat = is_duplicate(transaction, call.agent.name, call.message.id);
    outcome.status = is_repeat ? Status::duplicate : Status::success;
    if (!is_repeat) action(transaction, registration);
  });
  return outcome;
}

/// An empty list rules nothing out, since OpenADK leaves lists empty and then does those things.
bool has_left_out(const Topics& announced, const std::string& topic) {
  return !announced.empty() && !announced.contains(topic);
}

struct Asked {
  std::string topic;
  bool is_extended = false;
  Terms terms;
};

Asked read_request(const Call& call) {
  const Element& body = call.message.body();
  check_grammar(body);
  const Element* extended = body.find("SIF_ExtendedQuery");
  const auto allowed_topic = [&](const std::string& object) {
    std::string topic = topic_for(call.config, object, call.message.only_context(), bad_requested_object);
    require(call.agent, Right::request, topic);
    return topic;
  };
  const Element& subject =
      extended == nullptr ? body.need("SIF_Query").need("SIF_QueryObject") : extended->need("SIF_From");
  Asked asked{.topic = allowed_topic(subject.need_attribute("ObjectName")),
              .is_extended = extended != nullptr,
              .terms = {call.message.source_id, call.message.dialect,
                        static_cast<uint64_t>(parse_integer(body.need_text("SIF_MaxBufferSize")).value_or(0)),
                        body.texts_of("SIF_Version")}};
  if (extended == nullptr) return asked;

  // A join or a column must not reach an object that the agent may not ask for.
  Topics objects;
  for (std::vector left{extended}; !left.empty();) {
    const Element* element = left.back();
    left.pop_back();
    if (const std::string* object = element->attribute("ObjectName")) objects.emplace(trim(*object));
    for (const Element& child : element->children) left.push_back(&child);
  }
  std::ranges::for_each(objects, allowed_topic);
  if (const std::string object = extended->text_of("SIF_DestinationProvider"); !object.empty())
    asked.topic = allowed_topic(object);
  return asked;
}

/// An agent asks for packets as large as its own buffer, and cannot know what the zone will carry.
void ask_for_less(std::string& request, uint64_t bytes) {
  constexpr std::string_view opening = "<SIF_MaxBufferSize>";
  const size_t found = request.find(opening);
  if (found == std::string::npos) return;
  const size_t start = found + opening.size();
  request.replace(start, request.find_first_not_of("0123456789+ \t\r\n", start) - start, std::to_string(bytes));
}

void answer_for_zone(const Call& call, sql::Connection& transaction, const Asked& asked) {
  if (asked.is_extended) refuse(no_extended_query, "the zone takes no extended query");
  claim_id(transaction, call.agent.name, call.message.id);
  const std::string object = asked.topic == agent_acl_object
                                 ? agent_acl_xml(call.config, call.agent)
                                 : zone_status_xml(transaction, call.config, call.channel.security);
  respond_as_zone(
      transaction, call.config,
      {.reference = call.message.id, .requester = call.agent.name, .topic = asked.topic, .notes = asked.terms.encode()},
      tag("SIF_ObjectData", object));
}

/// Refuses now what could only be set aside later, while the requester waited.
const Subscriber& choose_responder(const Call& call, sql::Connection& transaction, const Asked& asked) {
  const std::string& destination = call.message.destination;
  const Subscriber* provider = provider_of(transaction, call.config, asked.topic);
  const Subscriber* responder = destination.empty() ? provider : agent_with(call.config, destination);
  const std::optional<Registration> registration = find_registration(transaction, responder);
  if (!registration && destination.empty()) refuse(no_provider, "no SIF agent provides {}", asked.topic);
  if (!registration || !responder->may_respond(asked.topic) ||
      (responder != provider && has_left_out(registration->announced.responds, asked.topic)))
    refuse(no_provider, "{} does not answer for {}", quoted_value(destination), asked.topic);

  if (asked.is_extended && !registration->announced.extended.contains(asked.topic))
    refuse(no_extended_query, "the responder takes no extended query for {}", asked.topic);
  const auto is_shared = [&](std::string_view version) {
    return covers(asked.terms.versions, version) && covers(registration->versions, version);
  };
  if (std::ranges::none_of(supported_versions, is_shared))
    refuse(unmet_version, "the responder has registered for none of the versions that are asked for");
  check_channel(Label::of(call.message), *registration);
  const size_t wrapping = wrapping_bytes(call.config, *responder, *registration);
  if (call.message.document.text.size() + wrapping > registration->buffer_for(*responder))
    refuse(failed_request, "the request does not fit in the responder's buffer");
  return *responder;
}

void check_packet(const Call& call, sql::Connection& transaction, const Request& request, int64_t packet) {
  const Received& message = call.message;
  const Terms terms = Terms::of(request);
  require(call.agent, Right::respond, request.topic);
  if (message.document.text.size() > terms.max_buffer) {
    refuse(large_packet, "the packet has {}, and the request allows {}", counted(message.document.text.size(), "byte"),
           with_commas(terms.max_buffer));
  }
  if (message.destination != terms.source_id) refuse(wrong_destination, "SIF_DestinationId must name the requester");
  if (!covers(terms.versions, message.dialect.version))
    refuse(wrong_version, "the packet is in SIF {}, which the request did not ask for", message.dialect.version);
  if (packet != request.next_packet)
    refuse(wrong_packet, "it is packet {}, and packet {} is due", packet, request.next_packet);
  if (const auto requester = find_registration(transaction, call.config.find(request.requester)))
    check_channel(Label::of(message), *requester);
}

}  // namespace

Outcome take_event(const Call& call) {
  const Received& message = call.message;
  check_grammar(message.body());
  const EventParts event = parts_of_event(message.body());
  const Subscriber* target = agent_with(call.config, message.destination);
  std::vector<Incoming> copies;
  for (const std::string& context : std::set(message.contexts.begin(), message.contexts.end())) {
    const std::string topic = topic_for(call.config, event.object.name, context, bad_event);
    require(call.agent, right_to_publish(event.op), topic);
    if (!message.destination.empty() && (target == nullptr || !has_right(*target, Right::subscribe, topic)))
      refuse(bad_event, "{} may not get {}", quoted_value(message.destination), topic);
    Incoming& copy = copies.emplace_back(incoming_of(message, MessageKind::event));
    copy.topic = topic;
    copy.op = event.op;
    if (target != nullptr) copy.to = target->name;
    // A later copy that keeps the id is dropped as a repeat, which is right only if all go to one agent.
    if (copies.size() > 1 && target == nullptr) copy.id.clear();
  }
  return unless_repeated(call, [&](sql::Connection& transaction, const Registration& /*registration*/) {
    publish(transaction, call.config, call.agent, copies);
  });
}

Outcome take_request(const Call& call) {
  const Asked as_sent = read_request(call);
  return unless_repeated(call, [&](sql::Connection& transaction, const Registration& registration) {
    Asked asked = as_sent;
    Terms& terms = asked.terms;
    if (terms.max_buffer > registration.max_buffer)
      refuse(unmet_buffer, "SIF_MaxBufferSize is above this agent's own, {}", registration.max_buffer);
    constexpr size_t room_for_label = 1024;
    const size_t most = std::min(registration.buffer_for(call.agent), message_limit(transaction) - room_for_label);
    Incoming request = incoming_of(call.message, MessageKind::request);
    if (terms.max_buffer > most) ask_for_less(request.text, terms.max_buffer = most);
    terms.dialect.version = best_version(terms.versions, registration.dialect.version);
    if (terms.dialect.version.empty())
      refuse(unmet_version, "this zone speaks none of the versions that are asked for");
    const std::string& destination = call.message.destination;
    if (is_provided_by_zone(asked.topic) && (destination.empty() || destination == call.config.source_id()))
      return answer_for_zone(call, transaction, asked);
    if (has_left_out(registration.announced.requests, asked.topic))
      refuse(may_not_request, "this agent's SIF_Provision did not announce requests for {}", asked.topic);

    request.topic = asked.topic;
    request.to = choose_responder(call, transaction, asked).name;
    request.notes = terms.encode();
    publish(transaction, call.config, call.agent, {&request, 1});
  });
}

Outcome take_response(const Call& call) {
  const Element& body = call.message.body();
  check_grammar(body);
  static_cast<void>(call.message.only_context());
  Incoming response = incoming_of(call.message, MessageKind::response);
  response.request_id = body.need_text("SIF_RequestMsgId");
  response.packet = parse_integer(body.need_text("SIF_PacketNumber")).value_or(0);
  response.more_packets = body.need_text("SIF_MorePackets") == "Yes" && body.find("SIF_Error") == nullptr;

  std::optional<Fault> fault;
  Outcome outcome = unless_repeated(call, [&](sql::Connection& transaction, const Registration& /*registration*/) {
    fault.reset();
    const std::optional<Request> request = find_request(transaction, response.request_id);
    if (!request || !request->is_opaque || request->responder != call.agent.name)
      refuse(unknown_request, "this agent has no open request {}", response.request_id);
    try {
      check_packet(call, transaction, *request, response.packet);
    } catch (const Fault& found) {
      fault.emplace(found.code(), fmt::format("request {} has ended, as {}", request->reference, found.what()));
      end_request(transaction, call.config, *request, *fault);
      return report_wrong_packet(transaction, call.config, call.message, *fault);
    }
    publish(transaction, call.config, call.agent, {&response, 1});
  });
  if (fault && outcome.status != Status::duplicate) throw Fault(*fault);
  return outcome;
}

Outcome cancel_requests(const Call& call, const Element& command) {
  const std::string notice = command.need_text("SIF_NotificationType");
  if (notice != "Standard" && notice != "None") refuse(bad_value, "SIF_NotificationType must be Standard or None");
  const std::vector<std::string> listed = command.need("SIF_RequestMsgIds").texts_of("SIF_RequestMsgId");
  if (listed.empty()) refuse(missing, "SIF_RequestMsgIds has no SIF_RequestMsgId");
  const std::set<std::string> ids(listed.begin(), listed.end());
  call.transact([&](sql::Connection& transaction, const AgentState& /*state*/, Registration& /*registration*/) {
    // One that is not open may just have had its last packet.
    for (const Request& request : list_requests(transaction, "")) {
      if (!ids.contains(request.reference)) continue;
      if (request.requester != call.agent.name)
        refuse(unknown_request, "this agent made no request {}", request.reference);
      if (notice == "None") {
        close_request(transaction, request.reference);
      } else {
        end_request(transaction, call.config, request, Fault(request_cancelled, "the requester has cancelled it"));
      }
    }
  });
  return {};
}

}  // namespace sluice::zone::sif
