#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "zone/change_json.h"
#include "zone/pack_cache.h"
#include "zone/set_aside.h"
#include "zone/spans.h"

namespace sluice::zone {

/// Tells whether an event that is sent again would undo a later change to its record. Not thread-safe.
class LaterChanges {
 public:
  /// For the agent's events from `first` on. `store` and `config` must outlive it.
  LaterChanges(store::Database& store, const Config& config, std::string agent, MessageId first);

  /// Reads the messages that have joined the queue since its last call.
  void catch_up();

  /// Why it might, or "".
  std::string why_stale(sql::Connection& connection, const WholeSetAside& event);

 private:
  /// Nothing for a record with no key, which is only appended. All opaque events of a topic count as of one record.
  std::optional<int64_t> record_of(const std::string& topic, bool is_opaque, std::string_view text);
  void read_span(const Span& span);
  [[nodiscard]] bool is_stored(sql::Connection& connection, const WholeSetAside& event) const;

  store::Database& store_;
  const Config& config_;
  const std::string agent_;
  Position read_to_;
  MessageId acknowledged_ = 0;
  PackCache cache_;
  MessageParser parser_;
  /// By `record_of`.
  std::unordered_map<int64_t, MessageId> newest_;
};

}  // namespace sluice::zone
