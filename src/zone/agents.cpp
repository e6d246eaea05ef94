#include "zone/agents.h"

#include "base/secret.h"
#include "base/text.h"
#include "store/message_queues.h"
#include "zone/agent_log.h"
#include "zone/provisions.h"
#include "zone/queue.h"
#include "zone/spans.h"

namespace sluice::zone {
namespace {

bool change_state(sql::Connection& transaction, const std::string& agent, std::string_view assignments,
                  sql::Params values, std::string_view what, const std::string& by) {
  update_agent(transaction, agent, fmt::format("{}, epoch = epoch + 1", assignments), values);
  write_log(transaction, agent, log::Level::info, fmt::format("{}{}{}", what, by.empty() ? "" : " by ", by));
  return true;
}

}  // namespace

AgentState find_agent(sql::Connection& connection, const std::string& agent) {
  return read_queue(connection, agent).state;
}

std::vector<AgentState> list_agents(sql::Connection& connection) {
  std::vector<AgentState> states;
  for (Queue& queue : read_queues(connection)) states.push_back(std::move(queue.state));
  return states;
}

int64_t read_pulse(sql::Connection& connection) {
  return store::scalar(connection, "SELECT value FROM sluice_counters WHERE name = ?", {store::zone_counter});
}

AgentState lock_agent(sql::Connection& transaction, const std::string& agent) {
  lock_zone(transaction);
  update_agent(transaction, agent, "epoch = epoch");
  return find_agent(transaction, agent);
}

bool set_enabled(sql::Connection& transaction, const std::string& agent, bool enabled, const std::string& by) {
  return lock_agent(transaction, agent).enabled != enabled &&
         change_state(transaction, agent, "enabled = ?", {enabled}, enabled ? "enabled" : "disabled", by);
}

bool set_sleeping(sql::Connection& transaction, const std::string& agent, bool sleeping, const std::string& by) {
  return lock_agent(transaction, agent).sleeping != sleeping &&
         change_state(transaction, agent, "sleeping = ?", {sleeping}, sleeping ? "put to sleep" : "woken", by);
}

bool block(sql::Connection& transaction, const std::string& agent, MessageId event, const std::string& by) {
  const AgentState state = lock_agent(transaction, agent);
  return (!state.blocked || state.blocked_on != event) &&
         change_state(transaction, agent, "blocked = 1, blocked_on = ?", {event}, "its events were frozen", by);
}

bool unblock(sql::Connection& transaction, const std::string& agent, const std::string& by) {
  const AgentState state = lock_agent(transaction, agent);
  // Or acknowledging a request that had passed the event would take that along.
  const MessageId handed = state.blocked_on == 0 ? state.handed.events : state.acknowledged.events;
  return state.blocked && change_state(transaction, agent, "blocked = 0, blocked_on = 0, handed_events = ?", {handed},
                                       "its events were released", by);
}

void register_agent(sql::Connection& transaction, const std::string& agent, const std::string& registration) {
  set_sleeping(transaction, agent, false);
  unblock(transaction, agent);
  change_state(transaction, agent, "registration = ?", {sql::Param::blob(registration)}, "registered", {});
}

void unregister_agent(sql::Connection& transaction, const std::string& agent) {
  lock_agent(transaction, agent);
  end_provisions(transaction, agent);
  transaction.execute("DELETE FROM sluice_open_requests WHERE requester = ?", {agent});
  purge_queue(transaction, agent, "its own unregistering");
  change_state(transaction, agent, "registration = NULL, sleeping = 0, failure = NULL, failing_since = 0", {},
               "unregistered", {});
}

void note_contact(sql::Connection& transaction, const std::string& agent) {
  update_agent(transaction, agent, "contact_at = " + store::clock_sql(transaction));
  if (transaction.execute(
          "UPDATE sluice_agents SET failure = NULL, failing_since = 0 WHERE name = ? AND failing_since <> 0",
          {agent}) != 0)
    write_log(transaction, agent, log::Level::info, "it can be reached again");
}

void note_failure(sql::Connection& transaction, const std::string& agent, const std::string& reason) {
  const std::string shown = printable(scrub(reason), most_log_bytes);
  update_agent(transaction, agent,
               fmt::format("failing_since = CASE failing_since WHEN 0 THEN {} ELSE failing_since END",
                           store::clock_sql(transaction)));
  if (find_agent(transaction, agent).failure == shown) return;
  update_agent(transaction, agent, "failure = ?", {shown});
  write_log(transaction, agent, log::Level::error, reason);
}

}  // namespace sluice::zone
