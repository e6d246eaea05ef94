#include "zone/queue.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "store/lease.h"
#include "store/statements.h"
#include "zone/agent_log.h"
#include "zone/spans.h"

namespace sluice::zone {
namespace {

struct PackPlace {
  MessageId last_id = 0;
  int64_t messages = 0;
  int64_t total = 0;
  Instant at;

  [[nodiscard]] bool has(MessageId id) const { return id > last_id - messages && id <= last_id; }
  /// How many messages the stream has had up to `id`, which is not past this pack.
  [[nodiscard]] int64_t total_through(MessageId id) const { return total - std::min(messages, last_id - id); }
};

/// The first that has this id, or a later one.
std::optional<PackPlace> pack_from(sql::Connection& connection, const std::string& stream, MessageId id) {
  return store::first_of(store::select(connection,
                                       "SELECT last_id, messages, total, at FROM sluice_packs WHERE stream = ? AND "
                                       "last_id >= ? ORDER BY last_id LIMIT 1",
                                       {stream, id}, [](store::Cursor& row) {
                                         return PackPlace{row.integer(), row.integer(), row.integer(), row.instant()};
                                       }));
}

const Span* span_with(sql::Connection& connection, const Queue& queue, MessageId id) {
  const auto found = std::ranges::find_if(queue.spans, [&](const Span& span) {
    return id > span.after && id <= span.through &&
           pack_from(connection, span.stream, id).value_or(PackPlace()).has(id);
  });
  return found == queue.spans.end() ? nullptr : &*found;
}

void count_span(sql::Connection& connection, const Span& span, Position position, Backlog& backlog) {
  const MessageId start = span.start(position);
  if (start >= span.through) return;
  const auto first = pack_from(connection, span.stream, start + 1);
  const auto last = pack_from(connection, span.stream, span.through);
  if (!first || !last) return;
  backlog.queued += last->total_through(span.through) - first->total_through(start);
  if (backlog.oldest == Instant() || first->at < backlog.oldest) backlog.oldest = first->at;
}

/// Returns how many of the agents it found. With a `lease` that is lost, that is none.
size_t move_queues(sql::Connection& connection, std::span<const Acknowledgement> acknowledgements,
                   const store::Lease* lease) {
  constexpr size_t most_agents = 500;
  size_t found = 0;
  for (auto rest = acknowledgements; !rest.empty(); rest = rest.subspan(std::min(most_agents, rest.size()))) {
    const auto some = rest.first(std::min(most_agents, rest.size()));
    std::string cases;
    std::vector<sql::Param> values;
    for (const auto& [agent, position] : some) {
      cases += " WHEN ? THEN ?";
      values.insert(values.end(), {agent, position.events});
    }
    for (const auto& [agent, position] : some) values.insert(values.end(), {agent, position.exchanges});
    for (const Acknowledgement& each : some) values.emplace_back(each.agent);
    if (lease != nullptr) values.insert(values.end(), {lease->name(), lease->token()});
    found += connection.execute(
        fmt::format("UPDATE sluice_agents SET events = {0}(events, CASE name{1} END),"
                    " exchanges = {0}(exchanges, CASE name{1} END) WHERE name IN ({2}){3}",
                    store::greatest_sql(connection), cases, store::marks(some.size()),
                    lease == nullptr ? "" : " AND EXISTS (SELECT 1 FROM sluice_leases WHERE name = ? AND token = ?)"),
        values);
  }
  return found;
}

}  // namespace

void acknowledge(sql::Connection& transaction, std::span<const Acknowledgement> acknowledgements) {
  move_queues(transaction, acknowledgements, nullptr);
}

void acknowledge_one(sql::Connection& transaction, const std::string& agent, Position position) {
  const Acknowledgement only{agent, position};
  acknowledge(transaction, {&only, 1});
}

bool acknowledge_alone(const store::Lease& lease, std::span<const Acknowledgement> acknowledgements) {
  return lease.database().get(move_queues, acknowledgements, &lease) == acknowledgements.size();
}

Acknowledged acknowledge_id(sql::Connection& transaction, const std::string& agent, MessageId id) {
  // So that it is not blocked or unblocked meanwhile.
  transaction.execute("UPDATE sluice_agents SET epoch = epoch WHERE name = ?", {agent});
  const Queue queue = read_queue(transaction, agent);
  const AgentState& state = queue.state;
  const Span* span = span_with(transaction, queue, id);
  if (span == nullptr) {
    // Housekeeping may have removed the pack of the last one.
    const bool was_last = id > 0 && (id == state.acknowledged.events || id == state.acknowledged.exchanges);
    return was_last ? Acknowledged::already : Acknowledged::never_handed_out;
  }
  const auto lane = span->lane();
  if (id <= state.acknowledged.*lane) return Acknowledged::already;
  const bool is_frozen = lane == &Position::events && state.blocked_on != 0;
  if (is_frozen ? id != state.blocked_on : id > state.handed.*lane) return Acknowledged::never_handed_out;

  Position position{state.blocked ? 0 : std::min(id, state.handed.events), std::min(id, state.handed.exchanges)};
  position.*lane = id;
  acknowledge_one(transaction, agent, position);
  return Acknowledged::now;
}

Backlog backlog_of(sql::Connection& connection, const std::string& agent) {
  const Queue queue = read_queue(connection, agent);
  Backlog backlog;
  for (const Span& span : queue.spans) count_span(connection, span, queue.state.acknowledged, backlog);
  backlog.set_aside = store::scalar(connection, "SELECT COUNT(*) FROM sluice_set_aside WHERE agent = ?", {agent});
  const std::string kept_back = kept_back_stream(agent);
  if (const auto first = pack_from(connection, kept_back, 0)) {
    backlog.kept_back = store::scalar(connection, "SELECT total FROM sluice_streams WHERE name = ?", {kept_back}) -
                        first->total_through(0);
  }
  return backlog;
}

uint64_t purge_queue(sql::Connection& transaction, const std::string& agent, const std::string& by,
                     std::optional<Position> through) {
  const AgentState state = lock_agent(transaction, agent);
  const Backlog backlog = backlog_of(transaction, agent);
  acknowledge_one(transaction, agent, through.value_or(state.newest));
  update_agent(transaction, agent, "blocked = 0, blocked_on = 0, epoch = epoch + 1");
  transaction.execute("DELETE FROM sluice_set_aside WHERE agent = ?", {agent});
  const uint64_t purged = backlog.queued + backlog.set_aside - backlog_of(transaction, agent).queued;
  if (purged != 0) {
    write_log(transaction, agent, log::Level::error,
              fmt::format("its queue was purged of {} by {}", counted(purged, "undelivered message"), by));
  }
  return purged;
}

}  // namespace sluice::zone
