#include "zone/spans.h"

#include <map>

#include "base/text.h"
#include "store/encoding.h"
#include "store/message_queues.h"
#include "store/statements.h"

namespace sluice::zone {
namespace {

constexpr std::string_view queues_sql =
    "SELECT a.name, a.enabled, a.sleeping, a.blocked, a.blocked_on, a.registration, a.events, a.exchanges,"
    " a.handed_events, a.handed_exchanges, a.epoch, a.contact_at, a.failure, a.failing_since,"
    " p.stream, p.after_id, p.through_id, p.selection, s.last_id"
    " FROM sluice_agents AS a LEFT JOIN sluice_spans AS p ON p.agent = a.name"
    " LEFT JOIN sluice_streams AS s ON s.name = p.stream";

std::vector<Queue> select_queues(sql::Connection& connection, std::string_view query, sql::Params params) {
  std::map<std::string, Queue> by_name;
  store::for_each_row(connection, query, params, [&](store::Cursor& row) {
    const AgentState state{.name = row.text(),
                           .enabled = row.integer() != 0,
                           .sleeping = row.integer() != 0,
                           .blocked = row.integer() != 0,
                           .blocked_on = row.integer(),
                           .registration = row.text(),
                           .acknowledged = {row.integer(), row.integer()},
                           .handed = {row.integer(), row.integer()},
                           .epoch = row.integer(),
                           .last_contact = row.instant(),
                           .failure = row.text(),
                           .failing_since = row.instant()};
    Queue& queue = by_name.try_emplace(state.name, Queue{state}).first->second;
    Span span{.stream = row.text(), .after = row.integer(), .through = row.integer(), .selection = row.text()};
    if (span.stream.empty()) return;
    span.is_open = span.through == no_end;
    span.through = std::min(span.through, row.integer());
    MessageId& newest = queue.state.newest.*span.lane();
    if (span.through > span.after) newest = std::max(newest, span.through);
    queue.spans.push_back(std::move(span));
  });
  std::vector<Queue> queues;
  queues.reserve(by_name.size());
  for (auto& entry : by_name) queues.push_back(std::move(entry.second));
  return queues;
}

}  // namespace

Queue read_queue(sql::Connection& connection, const std::string& agent) {
  static const std::string query = std::string(queues_sql) + " WHERE a.name = ?";
  return store::first_of(select_queues(connection, query, {agent})).value_or(Queue{{.name = agent}});
}

std::vector<Queue> read_queues(sql::Connection& connection) { return select_queues(connection, queues_sql, {}); }

std::string encode_selection(const Subscription& subscription) {
  if (subscription.takes_all()) return {};
  store::Encoder encoder;
  encoder.text(subscription.where);
  for (const std::string& column : subscription.columns) encoder.text(column);
  return encoder.take();
}

Subscription decode_selection(const Span& span) {
  Subscription subscription{span.stream};
  store::Decoder decoder(span.selection, "a subscription");
  if (!decoder.at_end()) subscription.where = decoder.text();
  while (!decoder.at_end()) subscription.columns.emplace_back(decoder.text());
  return subscription;
}

void lock_zone(sql::Connection& transaction) { store::raise_counter(transaction, store::zone_counter); }

void update_agent(sql::Connection& transaction, const std::string& agent, std::string_view assignments,
                  sql::Params values) {
  std::vector<sql::Param> all(values.begin(), values.end());
  all.emplace_back(agent);
  const std::string statement = fmt::format("UPDATE sluice_agents SET {} WHERE name = ?", assignments);
  if (transaction.execute(statement, all) != 0) return;
  store::upsert(transaction, "sluice_agents", "name", {agent}, "epoch = epoch");
  transaction.execute(statement, all);
}

}  // namespace sluice::zone
