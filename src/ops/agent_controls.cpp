#include "ops/agent_controls.h"

#include <array>
#include <utility>

#include "base/text.h"
#include "zone/agent_log.h"
#include "zone/agents.h"
#include "zone/missed_deletes.h"
#include "zone/sif/open_request.h"

namespace sluice::ops {
namespace {

constexpr std::string_view nothing_to_purge = "It has no queue, and its log is made of the lines of its jobs' runs.";

void audit_agent(sql::Connection& transaction, const store::Decider& decider, const std::string& verb,
                 const AgentStatus& agent, const std::string& what = {}) {
  store::add_audit(transaction, decider, "agent " + verb, agent.jobs.empty() ? "" : agent.jobs.front(),
                   fmt::format("agent {}{}{}", agent.name, what.empty() ? "" : ": ", what));
}

void require_in_config(const AgentStatus& agent) {
  if (agent.state == "removed") fail<UsageError>("{} has left the config, so it can only be purged.", agent.name);
}

}  // namespace

bool switch_agent(store::Database& store, const job::Catalog& catalog, const std::string& name, AgentSwitch action,
                  const store::Decider& decider) {
  constexpr std::array verbs{"enable", "disable", "sleep", "wake"};
  constexpr std::string_view advice = "`sluice job pause` and `sluice job resume` stop and start a job.";
  const AgentStatus agent = agent_with_queue(store, catalog, name, advice);
  if (agent.type == "job") fail<UsageError>("{} is a job's queue. {}", name, advice);
  require_in_config(agent);
  bool has_changed = false;
  store.transact([&](sql::Connection& transaction) {
    has_changed = action == AgentSwitch::enable || action == AgentSwitch::disable
                      ? zone::set_enabled(transaction, name, action == AgentSwitch::enable, decider.by)
                      : zone::set_sleeping(transaction, name, action == AgentSwitch::sleep, decider.by);
    if (has_changed) audit_agent(transaction, decider, verbs.at(static_cast<size_t>(action)), agent);
  });
  return has_changed;
}

std::string Purged::text() const {
  std::vector<std::string> parts;
  if (messages) parts.push_back(counted(*messages, "undelivered message"));
  if (log_lines) parts.push_back(counted(*log_lines, "log line"));
  return join(parts, " and ");
}

Purged plan_purge(store::Database& store, const job::Catalog& catalog, const std::string& name,
                  const AgentPurge& purge) {
  const zone::Backlog backlog = agent_with_queue(store, catalog, name, nothing_to_purge).backlog;
  Purged plan;
  if (purge.queue) plan.messages = backlog.queued + backlog.set_aside;
  if (purge.aside) plan.messages = purge.ids.empty() ? backlog.set_aside : purge.ids.size();
  if (purge.log) plan.log_lines = store.get(zone::count_log, name);
  return plan;
}

Purged purge_agent(store::Database& store, const job::Catalog& catalog, const std::string& name,
                   const AgentPurge& purge, const store::Decider& decider) {
  const AgentStatus agent = agent_with_queue(store, catalog, name, nothing_to_purge);
  const zone::Position through = store.get(zone::find_agent, name).newest;
  if (purge.queue) zone::note_doomed_deletes(store, *catalog.zone, name, through);
  Purged purged;
  store.transact([&](sql::Connection& transaction) {
    zone::lock_agent(transaction, name);
    if (purge.queue) purged.messages = zone::purge_queue(transaction, name, decider.by, through);
    if (purge.aside) purged.messages = zone::drop_set_aside(transaction, name, purge.ids, decider.by);
    if (purge.log) purged.log_lines = zone::purge_log(transaction, name);
    if (const zone::Subscriber* own = catalog.zone->find(name); purge.queue && own != nullptr && own->speaks_sif()) {
      zone::sif::end_requests_to(transaction, *catalog.zone, name,
                                 {zone::sif::request_purged, "the zone's operator has purged the responder's queue"});
    }
    audit_agent(transaction, decider, "purge", agent, purged.text());
  });
  return purged;
}

zone::SentAgain retry_messages(store::Database& store, const job::Catalog& catalog, const std::string& name,
                               std::vector<zone::MessageId> ids, bool even_if_stale, const store::Decider& decider) {
  const AgentStatus agent =
      agent_with_queue(store, catalog, name, "Its jobs try a refused record again by themselves.");
  require_in_config(agent);
  zone::SentAgain sent = zone::send_again(store, *catalog.zone, name, {std::move(ids), even_if_stale, decider.by});
  if (const uint64_t count = sent.queued + sent.filtered; count != 0) {
    store.transact([&](sql::Connection& transaction) {
      audit_agent(transaction, decider, "retry", agent,
                  counted(count, "message") + (even_if_stale ? ", by force" : ""));
    });
  }
  return sent;
}

run::AgentResync resync_subscriber(const run::Environment& environment, const std::string& name,
                                   const store::Decider& decider) {
  const AgentStatus agent = agent_with_queue(environment.store, environment.catalog, name,
                                             "`sluice resync JOB` sends a job's records again.");
  require_in_config(agent);
  run::AgentResync resync = run::resync_agent(environment, name, decider.by);
  environment.store.transact([&](sql::Connection& transaction) {
    audit_agent(transaction, decider, "resync", agent, counted(queued_by(resync), "message"));
  });
  return resync;
}

uint64_t queued_by(const run::AgentResync& resync) {
  uint64_t messages = 0;
  for (const run::AgentResync::Part& part : resync.parts) messages += part.messages;
  return messages;
}

}  // namespace sluice::ops
