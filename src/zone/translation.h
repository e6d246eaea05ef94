#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "record/change.h"
#include "zone/config.h"

/// Between a job's records and opaque events, such as SIF's. Both are thread-safe.
namespace sluice::zone {

struct OpaqueEvent {
  /// As `Incoming::label`.
  std::string label;
  std::string text;
  /// Why the change cannot be an event, if so. The load then rejects that record.
  std::string fault;
};

class Outbound {
 public:
  virtual ~Outbound() = default;

  /// As `Destination::check_layout`.
  virtual void check_layout(const Layout& layout) const = 0;
  /// One for each change. `topic` is the load's.
  [[nodiscard]] virtual std::vector<OpaqueEvent> encode(const Config& config, const std::string& topic,
                                                        const Layout& layout, const Changes& changes) const = 0;
};

struct DecodedEvent {
  Op op = Op::insert;
  /// What the event's object is known by, such as its RefId. If there is one, a column that an update or a delete does
  /// not mention has the value from the job's last event about that object.
  std::string identity;
  /// Only the columns that it mentions: their places among `Inbound::columns`, and their text, or NULL.
  std::vector<std::pair<size_t, std::optional<std::string>>> values;
};

class Inbound {
 public:
  virtual ~Inbound() = default;

  [[nodiscard]] virtual std::vector<std::string> columns() const = 0;
  /// Throws an Error that quotes no value, and the message is then set aside.
  [[nodiscard]] virtual DecodedEvent decode(std::string_view text) const = 0;
};

}  // namespace sluice::zone
