#include "zone/reader.h"

#include <algorithm>
#include <deque>

#include "store/statements.h"
#include "zone/queue.h"
#include "zone/set_aside.h"
#include "zone/span_reader.h"

namespace sluice::zone {

/// One read of one queue: its spans, merged by id.
class Reader::Pass {
 public:
  Pass(Reader& reader, const std::string& agent, Position after, bool only_looks)
      : store_(reader.store_),
        queue_(store_.get(read_queue, agent)),
        only_looks_(only_looks),
        position_(later_of(after, queue_.state.acknowledged)),
        end_(position_) {
    const AgentState& state = queue_.state;
    if (!only_looks && (!state.enabled || state.sleeping)) return;
    for (const Span& span : queue_.spans) {
      const bool is_frozen = !only_looks && state.blocked && span.lane() == &Position::events;
      if (is_frozen || span.start(position_) >= span.through) continue;
      end_.*span.lane() = std::max(end_.*span.lane(), span.through);
      spans_.emplace_back(store_, *reader.cache_, span, subscription_of(reader.config_, agent, span), position_);
    }
  }

  [[nodiscard]] const AgentState& state() const { return queue_.state; }

  Packet take(PacketLimits limits) {
    Packet packet{.through = position_, .epoch = state().epoch};
    size_t bytes = 0;
    while (true) {
      std::optional<Message> next;
      try {
        next = next_message();
      } catch (const UnknownColumn&) {
        // What comes before the fault can still go.
        if (packet.messages.empty()) throw;
        return packet;
      }
      if (!next) break;
      bytes += next->text.size() + 1;
      if (!packet.messages.empty()) {
        packet.messages.back().more = packet.messages.back().publication == next->publication;
        if (packet.messages.size() >= limits.messages || bytes - 1 > limits.bytes) return packet;
      }
      packet.through = next->position;
      packet.messages.push_back(std::move(*next));
    }
    packet.through = end_;
    return packet;
  }

 private:
  std::optional<Message> next_message() {
    while (true) {
      SpanReader* first = nullptr;
      MessageId lowest = no_end;
      for (SpanReader& span : spans_) {
        if (const MessageId bound = span.bound(); bound < lowest) {
          lowest = bound;
          first = &span;
        }
      }
      if (first == nullptr) return std::nullopt;
      const OpenPack::Entry* entry = first->entry();
      if (entry == nullptr) continue;
      first->advance();
      position_.*first->span().lane() = entry->id;
      const Envelope& envelope = first->pack()->envelope();
      Message message{.id = entry->id,
                      .kind = envelope.kind,
                      .is_opaque = envelope.is_opaque,
                      .position = position_,
                      .publication = envelope.publication,
                      .topic = envelope.topic,
                      .publisher = envelope.publisher,
                      .label = entry->label,
                      .text = entry->text,
                      .owner = first->pack()};
      if (entry->fault.empty()) return message;
      if (only_looks_) continue;
      store_.transact_repeatably([&](sql::Connection& transaction) {
        keep_aside(transaction, state().name, message, std::string(entry->fault));
      });
    }
  }

  store::Database& store_;
  const Queue queue_;
  const bool only_looks_;
  Position position_;
  /// Where it stands once every span has ended.
  Position end_;
  std::deque<SpanReader> spans_;
};

Reader::Reader(store::Database& store, const Config& config)
    : store_(store), config_(config), cache_(std::make_unique<PackCache>()) {}

Reader::~Reader() = default;

Packet Reader::read(const std::string& agent, PacketLimits limits, Position after) {
  return Pass(*this, agent, after, false).take(limits);
}

Packet Reader::peek(const std::string& agent, PacketLimits limits, Position after) {
  return Pass(*this, agent, after, true).take(limits);
}

Packet Reader::hand_out(const std::string& agent, PacketLimits limits) {
  while (true) {
    Pass pass(*this, agent, {}, false);
    Packet packet = pass.take(limits);
    if (packet.messages.empty()) {
      if (packet.through != pass.state().acknowledged)
        store_.transact_repeatably(
            [&](sql::Connection& transaction) { acknowledge_one(transaction, agent, packet.through); });
      return packet;
    }
    const Position last = packet.messages.back().position;
    if (later_of(last, pass.state().handed) == pass.state().handed) return packet;
    bool is_current = false;
    store_.transact_repeatably([&](sql::Connection& transaction) {
      is_current = transaction.execute(fmt::format("UPDATE sluice_agents SET handed_events = {0}(handed_events, ?),"
                                                   " handed_exchanges = {0}(handed_exchanges, ?)"
                                                   " WHERE name = ? AND epoch = ?",
                                                   store::greatest_sql(transaction)),
                                       {last.events, last.exchanges, agent, packet.epoch}) != 0;
    });
    if (is_current) return packet;
  }
}

}  // namespace sluice::zone
