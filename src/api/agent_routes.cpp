#include "api/agent_routes.h"

#include "api/operations.h"
#include "api/waiting.h"
#include "base/text.h"
#include "formats/encoder.h"
#include "net/url.h"
#include "zone/packets.h"
#include "zone/queue.h"

namespace sluice::api {
namespace {

int status_for(zone::Refused::Why why) {
  switch (why) {
    case zone::Refused::Why::malformed: return 400;
    case zone::Refused::Why::too_large: return 413;
    case zone::Refused::Why::forbidden: return 403;
    default: return 409;
  }
}

void require_pull(const zone::Subscriber& agent) {
  if (agent.mode != zone::Mode::pull)
    net::refuse(409, "this agent has mode = \"push\", so its messages are sent to it.");
}

/// A bare number is seconds.
Milliseconds poll_time(const Arguments& query) {
  if (!query.has("wait")) return std::chrono::seconds(10);
  const int64_t seconds = parse_integer(query.text("wait")).value_or(-1);
  return checked_wait(seconds < 0 ? query.duration("wait") : std::chrono::seconds(std::min<int64_t>(seconds, 86'400)));
}

std::string published_json(const zone::Published& published) {
  std::vector<std::string> ids;
  ids.reserve(published.ids.size());
  for (const zone::MessageId id : published.ids) ids.push_back(id == 0 ? "null" : std::to_string(id));
  return fmt::format("{{\"accepted\":{},\"duplicates\":{},\"ids\":[{}]}}\n", published.accepted, published.duplicates,
                     join(ids, ","));
}

}  // namespace

std::vector<AgentRoutes::Operation> AgentRoutes::operations() {
  const std::string agent = "/v1/agents/{agent}/";
  std::vector<Operation> all{{"GET", agent + "messages", {"wait", "max_messages"}, &AgentRoutes::poll},
                             {"POST", agent + "messages", {}, &AgentRoutes::publish, most_records_bytes},
                             {"POST", agent + "ack", {}, &AgentRoutes::acknowledge, most_object_bytes}};
  for (const char* verb : {"sleep", "wake", "block", "unblock"})
    all.push_back({"POST", agent + verb, {}, &AgentRoutes::change_state, most_object_bytes});
  return all;
}

void AgentRoutes::admit(const net::Request& request) {
  const std::optional<Objection> objection =
      speakers_.object(*backend_.catalog(), request, request.parameters.at("agent"), Speakers::token_of(request));
  if (!objection) return;
  speakers_.log_refusal(objection->reason);
  if (objection->cause == Objection::Cause::address) net::refuse(403, "{}.", objection->reason);
  // One answer for all the rest, which tells a stranger nothing of who is here.
  challenge("send the token of the agent in the path, as Authorization: Bearer TOKEN.", "");
}

net::Response AgentRoutes::perform(const Operation& operation, const net::Request& request) {
  const std::shared_ptr<const job::Catalog> catalog = backend_.catalog();
  const zone::Subscriber* agent = catalog->zone->find(request.parameters.at("agent"));
  if (agent == nullptr) throw net::Refusal::for_now("the config has just changed. Try again.");
  if (agent->speaks_sif()) net::refuse(409, "this agent has language = \"sif\", so it speaks at /sif.");
  const Call call{request, Arguments::of_query(request, operation.query), catalog, *agent};
  {
    const Turns::Turn turn = turns_.take();
    if (!backend_.store.get(zone::find_agent, agent->name).enabled)
      net::refuse(403, "this agent is disabled. `sluice agent enable` lets it speak again.");
  }
  try {
    return (this->*operation.handle)(call);
  } catch (const zone::Refused& refused) {
    net::refuse(status_for(refused.why()), "nothing was taken: {}", refused.what());
  }
}

/// Only for an agent that pulls. The light of any other tells how the leader's own calls fare.
void AgentRoutes::note_contact(const zone::Subscriber& agent) {
  if (agent.mode != zone::Mode::pull || !agent.pull_from.empty()) return;
  {
    const std::lock_guard lock(mutex_);
    const auto [since, is_first] = since_contact_.try_emplace(agent.name);
    if (!is_first && since->second.elapsed() < std::chrono::seconds(10)) return;
    since->second = {};
  }
  const Turns::Turn turn = turns_.take();
  backend_.store.transact([&](sql::Connection& transaction) { zone::note_contact(transaction, agent.name); });
}

net::Response AgentRoutes::poll(const Call& call) {
  require_pull(call.agent);
  const Milliseconds wait = poll_time(call.query);
  const int64_t most = std::min<int64_t>(call.query.number("max_messages", INT64_MAX), call.agent.max_messages);
  return polling_.poll(call.request, call.catalog, call.agent, most, wait, [&] { note_contact(call.agent); });
}

net::Response AgentRoutes::acknowledge(const Call& call) {
  require_pull(call.agent);
  const zone::MessageId id = Arguments::of_body(call.request, {"id"}).number("id", 0);
  if (id == 0) fail<UsageError>(R"(the body must be {{"id": LAST}}, with the id of the last message that you have.)");
  auto outcome = zone::Acknowledged::never_handed_out;
  const Turns::Turn turn = turns_.take();
  backend_.store.transact(
      [&](sql::Connection& transaction) { outcome = zone::acknowledge_id(transaction, call.agent.name, id); });
  if (outcome == zone::Acknowledged::never_handed_out)
    net::refuse(409, "this agent has not been handed a message with the id {}, so nothing is acknowledged.", id);
  return {.body = fmt::format("{{\"id\":{},\"repeated\":{}}}\n", id, outcome == zone::Acknowledged::already)};
}

net::Response AgentRoutes::publish(const Call& call) {
  zone::Published published;
  {
    const Turns::Turn turn = turns_.take();
    const zone::DecodedPacket packet = zone::decode_packet(call.request.body);
    backend_.store.transact([&](sql::Connection& transaction) {
      published = zone::publish(transaction, *call.catalog->zone, call.agent, packet.messages, packet.more);
    });
  }
  note_contact(call.agent);
  return {.body = published_json(published)};
}

net::Response AgentRoutes::change_state(const Call& call) {
  Arguments::of_body(call.request, {});
  const std::string& name = call.agent.name;
  const std::string verb = net::path_segments(call.request.path).back();
  zone::AgentState state;
  const Turns::Turn turn = turns_.take();
  backend_.store.transact([&](sql::Connection& transaction) {
    if (verb == "sleep" || verb == "wake") zone::set_sleeping(transaction, name, verb == "sleep", name);
    if (verb == "block") zone::block(transaction, name, 0, name);
    if (verb == "unblock") zone::unblock(transaction, name, name);
    state = zone::find_agent(transaction, name);
  });
  return {.body = fmt::format("{{\"name\":{},\"sleeping\":{},\"blocked\":{}}}\n", formats::json_string(name),
                              state.sleeping, state.blocked)};
}

}  // namespace sluice::api
