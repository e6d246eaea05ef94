#include "zone/appender.h"

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "base/random.h"
#include "store/message_queues.h"
#include "zone/spans.h"

namespace sluice::zone {
namespace {

/// The selection of each agent and job that the config lets have a topic.
using Audience = std::map<std::string, std::string>;

Audience audience_of(const Config& config, const std::string& topic) {
  Audience audience;
  for (const auto& [name, agent] : config.subscribers) {
    if (const Subscription* subscription = agent.subscription_to(topic))
      audience[name] = encode_selection(*subscription);
  }
  for (const auto& [queue, consumed] : config.consumers) {
    if (consumed == topic) audience[queue];
  }
  return audience;
}

bool must_ask_first(const Config& config, const std::string& name) {
  const Subscriber* agent = config.find(name);
  return agent != nullptr && agent->speaks_sif();
}

int64_t routing_of(const Config& config, const Audience& audience) {
  store::Encoder all;
  for (const auto& [name, selection] : audience) all.text(name).text(selection).number(must_ask_first(config, name));
  return static_cast<int64_t>(hash64(all.take()) >> 1U) | 1;
}

std::set<std::string> agents_by(sql::Connection& connection, std::string_view query, sql::Params params) {
  std::set<std::string> agents;
  store::for_each_row(connection, query, params, [&](store::Cursor& row) { agents.insert(row.text()); });
  return agents;
}

/// Packs of one topic that were kept back one after another.
struct KeptRun {
  std::string topic;
  MessageId after = 0;
  MessageId through = 0;
};

}  // namespace

Appender::Appender(sql::Connection& transaction, const Config& config)
    : transaction_(transaction),
      config_(config),
      packs_(transaction, store::Bulk::insert("sluice_packs",
                                              "stream, last_id, messages, total, at, topic, publisher, publication, "
                                              "kind, opaque, blob_id, part, pack")) {
  constexpr int64_t ids_a_millisecond = 1000;
  lock_zone(transaction);
  store::for_each_row(
      transaction, fmt::format("SELECT {}, value FROM sluice_counters WHERE name = ?", store::clock_sql(transaction)),
      {store::zone_counter}, [&](store::Cursor& row) {
        now_ = row.instant();
        last_id_ = std::max(row.integer(), store::stored(now_) * ids_a_millisecond) + random_id() % ids_a_millisecond;
      });
}

Appender::Stream& Appender::stream(const std::string& name) {
  const auto [known, is_new] = streams_.try_emplace(name);
  Stream& found = known->second;
  if (!is_new) return found;
  store::for_each_row(transaction_, "SELECT last_id, total, routing FROM sluice_streams WHERE name = ?", {name},
                      [&](store::Cursor& row) { found = {row.integer(), row.integer(), row.integer()}; });
  return found;
}

void Appender::open_span(const std::string& agent, const std::string& name, const std::string& selection) {
  update_agent(transaction_, agent, "epoch = epoch");
  store::replace_row(transaction_, "sluice_spans", "agent, stream, after_id, through_id, selection",
                     {agent, name, stream(name).last_id, no_end, sql::Param::blob(selection)});
}

Appender::Stream& Appender::routed_stream(const std::string& topic) {
  if (const auto known = streams_.find(topic); known != streams_.end()) return known->second;
  Stream& routed = stream(topic);
  Audience audience = audience_of(config_, topic);
  const int64_t routing = routing_of(config_, audience);
  if (std::exchange(routed.routing, routing) == routing) return routed;

  const auto asked =
      agents_by(transaction_, "SELECT agent FROM sluice_provisions WHERE topic = ? AND provides = 0", {topic});
  std::erase_if(audience, [&](const auto& entry) {
    return must_ask_first(config_, entry.first) && !asked.contains(entry.first);
  });
  for (const std::string& agent :
       agents_by(transaction_, "SELECT agent FROM sluice_spans WHERE stream = ? AND through_id = ?", {topic, no_end})) {
    constexpr std::string_view update =
        "UPDATE sluice_spans SET {} = ? WHERE agent = ? AND stream = ? AND through_id = ?";
    if (const auto stays = audience.extract(agent)) {
      transaction_.execute(fmt::format(update, "selection"), {sql::Param::blob(stays.mapped()), agent, topic, no_end});
    } else {
      transaction_.execute(fmt::format(update, "through_id"), {routed.last_id, agent, topic, no_end});
    }
  }
  for (const auto& [agent, selection] : audience) open_span(agent, topic, selection);
  return routed;
}

void Appender::insert(const std::string& name, const Envelope& envelope, const Pack& pack, MessageId last) {
  Stream& grown = stream(name);
  grown.last_id = last;
  grown.total += pack.messages;
  packs_.add({name, last, pack.messages, grown.total, store::stored(now_), envelope.topic, envelope.publisher,
              envelope.publication, static_cast<int>(envelope.kind), envelope.is_opaque, pack.blob, pack.part,
              sql::Param::blob(pack.bytes)});
}

MessageId Appender::append(const Envelope& envelope, std::span<const Pack> packs) {
  const MessageId first = last_id_ + 1;
  if (packs.empty()) return first;
  std::string name = envelope.topic;
  if (envelope.to.empty()) {
    routed_stream(name);
  } else {
    name = envelope.kind == MessageKind::event ? own_events_stream(envelope.to) : exchanges_stream(envelope.to);
    if (std::exchange(stream(name).routing, 1) == 0) open_span(envelope.to, name, {});
  }
  for (const Pack& pack : packs) insert(name, envelope, pack, last_id_ += pack.messages);
  return first;
}

void Appender::keep_back(const Envelope& envelope, std::span<const Pack> packs) {
  const std::string name = kept_back_stream(envelope.publisher);
  for (const Pack& pack : packs) insert(name, envelope, pack, stream(name).last_id + pack.messages);
}

void Appender::release(const std::string& publisher, int64_t publication) {
  const std::string name = kept_back_stream(publisher);
  std::vector<KeptRun> runs;
  store::for_each_row(transaction_,
                      "SELECT topic, last_id, messages FROM sluice_packs WHERE stream = ? ORDER BY last_id", {name},
                      [&](store::Cursor& row) {
                        const std::string topic = row.text();
                        const MessageId last = row.integer();
                        if (runs.empty() || runs.back().topic != topic) runs.push_back({topic, last - row.integer()});
                        runs.back().through = last;
                      });
  for (const auto& [topic, after, through] : runs) {
    Stream& routed = routed_stream(topic);
    // A kept pack's total is its last id.
    transaction_.execute(
        "UPDATE sluice_packs SET stream = ?, last_id = last_id + ?, total = total + ?, publication = ?, at = ?"
        " WHERE stream = ? AND last_id > ? AND last_id <= ?",
        {topic, last_id_ - after, routed.total - after, publication, store::stored(now_), name, after, through});
    routed.total += through - after;
    routed.last_id = last_id_ += through - after;
  }
}

void Appender::finish() {
  packs_.flush();
  for (const auto& [name, grown] : streams_) {
    store::upsert(transaction_, "sluice_streams", "name, last_id, total, routing",
                  {name, grown.last_id, grown.total, grown.routing}, "last_id = ?, total = ?, routing = ?",
                  {grown.last_id, grown.total, grown.routing});
  }
  transaction_.execute("UPDATE sluice_counters SET value = ? WHERE name = ?", {last_id_, store::zone_counter});
}

}  // namespace sluice::zone
