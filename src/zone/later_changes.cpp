#include "zone/later_changes.h"

#include <algorithm>
#include <utility>

#include "zone/span_reader.h"

namespace sluice::zone {

LaterChanges::LaterChanges(store::Database& store, const Config& config, std::string agent, MessageId first)
    : store_(store), config_(config), agent_(std::move(agent)), read_to_{.events = first} {}

std::optional<int64_t> LaterChanges::record_of(const std::string& topic, bool is_opaque, std::string_view text) {
  if (is_opaque) return identity_of(topic, {});
  Members key = parser_.change(text).key;
  if (key.empty()) return std::nullopt;
  return identity_of(topic, std::move(key));
}

void LaterChanges::read_span(const Span& span) {
  SpanReader reader(store_, cache_, span, subscription_of(config_, agent_, span), read_to_);
  while (reader.bound() != no_end) {
    const OpenPack::Entry* entry = reader.entry();
    if (entry == nullptr) continue;
    reader.advance();
    const Envelope& envelope = reader.pack()->envelope();
    if (const auto record = record_of(envelope.topic, envelope.is_opaque, entry->text))
      newest_[*record] = std::max(newest_[*record], entry->id);
  }
}

void LaterChanges::catch_up() {
  const Queue queue = store_.get(read_queue, agent_);
  for (const Span& span : queue.spans) {
    if (span.lane() == &Position::events && span.start(read_to_) < span.through) read_span(span);
  }
  read_to_ = later_of(read_to_, queue.state.newest);
  acknowledged_ = queue.state.acknowledged.events;
}

bool LaterChanges::is_stored(sql::Connection& connection, const WholeSetAside& event) const {
  const auto is_in = [&](const std::string& stream) {
    const MessageId first = store::scalar(
        connection,
        "SELECT last_id - messages + 1 FROM sluice_packs WHERE stream = ? AND last_id >= ? ORDER BY last_id LIMIT 1",
        {stream, event.id});
    return first != 0 && first <= event.id;
  };
  return is_in(event.topic) || is_in(own_events_stream(agent_));
}

std::string LaterChanges::why_stale(sql::Connection& connection, const WholeSetAside& event) {
  const auto record = record_of(event.topic, event.is_opaque, event.text);
  if (!record) return {};
  if (const auto later = newest_.find(*record); later != newest_.end() && later->second > event.id)
    return fmt::format("message {} {} its record since", later->second,
                       event.is_opaque ? "may have changed" : "has changed");
  // Housekeeping removes the oldest first, so while this one is stored, all that followed it have been read.
  if (acknowledged_ > event.id && !is_stored(connection, event))
    return "the messages that followed it are no longer kept, and one may have changed its record";
  return {};
}

}  // namespace sluice::zone
