#include <algorithm>
#include <set>

#include "base/text.h"
#include "store/statements.h"
#include "zone/agent_log.h"
#include "zone/missed_deletes.h"
#include "zone/queue.h"
#include "zone/spans.h"
#include "zone/sweep.h"

namespace sluice::zone {
namespace {

/// Where a queue stands without what was published by then.
Position position_at(sql::Connection& connection, const Queue& queue, Instant through) {
  Position position = queue.state.acknowledged;
  for (const Span& span : queue.spans) {
    const MessageId start = span.start(queue.state.acknowledged);
    constexpr std::string_view in_range = "FROM sluice_packs WHERE stream = ? AND last_id > ? AND last_id <= ?";
    const MessageId young =
        store::scalar(connection, fmt::format("SELECT last_id {} AND at > ? ORDER BY last_id LIMIT 1", in_range),
                      {span.stream, start, span.through, store::stored(through)});
    const MessageId old = store::scalar(connection, fmt::format("SELECT MAX(last_id) {}", in_range),
                                        {span.stream, start, young == 0 ? span.through : young - 1});
    position.*span.lane() = std::max(position.*span.lane(), old);
  }
  return position;
}

uint64_t drop_queued(sql::Connection& transaction, const Acknowledgement& dropped) {
  const AgentState state = lock_agent(transaction, dropped.agent);
  const uint64_t before = backlog_of(transaction, dropped.agent).queued;
  acknowledge_one(transaction, dropped.agent, dropped.position);
  update_agent(transaction, dropped.agent, "epoch = epoch + 1");
  if (state.blocked_on != 0 && state.blocked_on <= dropped.position.events) unblock(transaction, dropped.agent);
  return before - backlog_of(transaction, dropped.agent).queued;
}

/// All go together, since they are parts of one run.
uint64_t drop_kept_back(sql::Connection& transaction, const std::string& agent) {
  lock_zone(transaction);
  const uint64_t count = backlog_of(transaction, agent).kept_back;
  transaction.execute("DELETE FROM sluice_packs WHERE stream = ?", {kept_back_stream(agent)});
  return count;
}

std::set<std::string> agents_with_messages(sql::Connection& connection) {
  std::set<std::string> agents;
  for (const AgentState& state : list_agents(connection)) agents.insert(state.name);
  const std::string mark = kept_back_stream("");
  for (const std::string& stream : store::names_in(connection, "sluice_packs", "stream")) {
    if (stream.starts_with(mark)) agents.insert(stream.substr(mark.size()));
  }
  return agents;
}

void drop_for_agent(store::Sweeper& sweeper, const Config& config, const std::string& agent, Instant through,
                    const Alarm& alarm) {
  const auto drop = [&](std::string_view state, const std::function<uint64_t(sql::Connection&)>& remove) {
    uint64_t count = 0;
    sweeper.write([&](const store::Fenced& fenced) {
      sql::Connection& transaction = fenced.connection();
      count = remove(transaction);
      if (count == 0) return;
      const std::string what = fmt::format("dropped {} {} since {} or earlier", counted(count, "undelivered message"),
                                           state, iso_time(through));
      write_log(transaction, agent, log::Level::error, what);
      alarm(transaction, agent, what);
    });
    sweeper.count("undelivered message", count);
  };
  store::Database& database = sweeper.database();
  const Queue queue = database.get(read_queue, agent);
  if (const Position position = database.get(position_at, queue, through); position != queue.state.acknowledged) {
    note_doomed_deletes(database, config, agent, position);
    drop("that had waited", [&](sql::Connection& transaction) { return drop_queued(transaction, {agent, position}); });
  }

  const auto is_old = [&](std::string_view query, const std::string& name) {
    return !sweeper.numbers(query, {name, store::stored(through)}).empty();
  };
  if (is_old("SELECT 1 FROM sluice_set_aside WHERE agent = ? AND at <= ? LIMIT 1", agent)) {
    drop("that had been set aside", [&](sql::Connection& transaction) {
      return transaction.execute("DELETE FROM sluice_set_aside WHERE agent = ? AND at <= ?",
                                 {agent, store::stored(through)});
    });
  }
  if (is_old("SELECT 1 FROM sluice_packs WHERE stream = ? AND at <= ? LIMIT 1", kept_back_stream(agent))) {
    drop("of its own, whose run had lacked its end",
         [&](sql::Connection& transaction) { return drop_kept_back(transaction, agent); });
  }
}

}  // namespace

void drop_undelivered(store::Sweeper& sweeper, const Config& config, const Horizon& horizon, const Alarm& alarm) {
  for (const std::string& agent : sweeper.database().get(agents_with_messages)) {
    drop_for_agent(sweeper, config, agent,
                   config.has_queue(agent) ? horizon.undelivered : std::max(horizon.undelivered, horizon.abandoned),
                   alarm);
  }
}

}  // namespace sluice::zone
