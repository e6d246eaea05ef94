#pragma once

#include <deque>
#include <memory>
#include <string>

#include "zone/pack_cache.h"
#include "zone/selector.h"
#include "zone/spans.h"

namespace sluice::zone {

/// The config's, or else the one that the span was made with.
Subscription subscription_of(const Config& config, const std::string& agent, const Span& span);

/// Goes through the messages of one span that a subscription leaves, and reads each pack only when it gets there.
class SpanReader {
 public:
  SpanReader(store::Database& store, PackCache& cache, const Span& span, Subscription subscription, Position after);

  /// No message that is left has a lower id. It reads no pack. `no_end` if there are none.
  MessageId bound();
  /// After `bound`: the message with that id. Null if that took reading a pack, after which the bound may be higher.
  const OpenPack::Entry* entry();
  /// The pack of that entry.
  [[nodiscard]] const PackCache::Shared& pack() const { return pack_; }
  void advance() { ++next_; }

  [[nodiscard]] const Span& span() const { return span_; }

 private:
  struct Row {
    MessageId last_id = 0;
    Envelope envelope;
    /// It has its bytes only if they are few.
    Pack pack;
  };

  void list_packs();
  PackCache::Shared open_whole(const Row& row);

  store::Database& store_;
  PackCache& cache_;
  const Span& span_;
  Subscription subscription_;
  std::string selection_;
  std::unique_ptr<Selector> selector_;
  const MessageId start_;
  MessageId listed_;
  int64_t page_ = 4;
  std::deque<Row> rows_;
  PackCache::Shared pack_;
  size_t next_ = 0;
};

}  // namespace sluice::zone
