#include "zone/sif/call.h"

#include <map>

#include "base/text.h"
#include "zone/agent_log.h"
#include "zone/sif/status.h"

namespace sluice::zone::sif {
namespace {

Registration need_registration(const AgentState& state) {
  std::optional<Registration> registration = Registration::of(state);
  if (!registration) refuse(not_registered, "this agent is not registered. Send SIF_Register first");
  return std::move(*registration);
}

Outcome set_asleep(const Call& call, bool is_asleep) {
  call.transact([&](sql::Connection& transaction, const AgentState& state, Registration& registration) {
    set_sleeping(transaction, call.agent.name, is_asleep, call.agent.name);
    if (!is_asleep) unblock(transaction, call.agent.name, call.agent.name);
    registration.chose_to_sleep = is_asleep && (registration.chose_to_sleep || !state.sleeping);
    registration.save(transaction, call.agent.name);
  });
  return {};
}

Outcome take_command(const Call& call, const Registration& registration) {
  const Element& data = call.message.body().need("SIF_SystemControlData");
  if (data.children.size() != 1)
    refuse(data.children.empty() ? missing : invalid, "{} must hold one command", data.name);
  const std::string& command = data.children.front().name;
  // The answer tells of the zone, which never sleeps.
  if (command == "SIF_Ping") return {};
  if (command == "SIF_Sleep" || command == "SIF_Wakeup") return set_asleep(call, command == "SIF_Sleep");
  if (command == "SIF_GetMessage") return get_message(call, registration);
  if (command == "SIF_GetZoneStatus")
    return {.data = call.store.get(zone_status_xml, call.config, call.channel.security)};
  if (command == "SIF_GetAgentACL") return {.data = agent_acl_xml(call.config, call.agent)};
  if (command == "SIF_CancelRequests") return cancel_requests(call, data.children.front());
  refuse(unsupported_message, "this zone does not support {}", quoted_value(command));
}

/// The light of an agent that is pushed to tells how the leader's own calls fare.
void keep_in_touch(const Call& call, const AgentState& state, const Registration& registration) {
  if (registration.is_pushed_to || now() - state.last_contact < std::chrono::seconds(10)) return;
  call.store.transact([&](sql::Connection& transaction) { note_contact(transaction, call.agent.name); });
}

Outcome dispatch(const Call& call) {
  static const std::map<std::string_view, Outcome (*)(const Call&)> takers{
      {"SIF_Unregister", take_unregister}, {"SIF_Provision", take_provision},
      {"SIF_Provide", take_object_list},   {"SIF_Unprovide", take_object_list},
      {"SIF_Subscribe", take_object_list}, {"SIF_Unsubscribe", take_object_list},
      {"SIF_Event", take_event},           {"SIF_Request", take_request},
      {"SIF_Response", take_response},     {"SIF_Ack", take_ack}};
  const std::string& kind = call.message.body().name;
  const bool registers = kind == "SIF_Register";
  const AgentState state = call.store.get(find_agent, call.agent.name);
  if (!state.enabled)
    refuse(registers ? may_not_register : no_permission, "the zone's operator has disabled this agent");
  if (registers) return take_register(call);

  const Registration registration = need_registration(state);
  keep_in_touch(call, state, registration);
  if (kind == "SIF_SystemControl") return take_command(call, registration);
  const auto taker = takers.find(kind);
  if (taker == takers.end()) refuse(unsupported_message, "this zone does not support {}", quoted_value(kind));
  return taker->second(call);
}

Code code_for(Refused::Why why) {
  switch (why) {
    case Refused::Why::forbidden: return no_permission;
    case Refused::Why::no_provider: return no_provider;
    case Refused::Why::provider_exists: return provider_exists;
    default: return not_handled;
  }
}

/// Many agents tell only their own log. One that is refused again and again gets one line.
[[noreturn]] void refuse_on_record(const Call& call, const Fault& fault) {
  const std::string line =
      fmt::format("its {} was refused with {}/{}: {}", printable(call.message.body().name, most_name_bytes),
                  fault.code().category, fault.code().number, fault.what());
  const std::vector<LogLine> last = call.store.get(read_log, call.agent.name, size_t{1});
  if (last.empty() || last.front().message != line) {
    call.store.transact(
        [&](sql::Connection& transaction) { write_log(transaction, call.agent.name, log::Level::error, line); });
  }
  throw fault;
}

}  // namespace

void Call::transact(const Action& action) const {
  store.transact([&](sql::Connection& transaction) {
    const AgentState state = lock_agent(transaction, agent.name);
    Registration registration = need_registration(state);
    action(transaction, state, registration);
  });
}

Outcome answer(const Call& call) {
  try {
    return dispatch(call);
  } catch (const Fault& fault) {
    refuse_on_record(call, fault);
  } catch (const Refused& refused) {
    refuse_on_record(call, Fault(code_for(refused.why()), refused.what()));
  }
}

}  // namespace sluice::zone::sif
