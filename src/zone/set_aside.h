#pragma once

#include <optional>
#include <string>
#include <vector>

#include "zone/queue.h"

/// The messages that could not be delivered.
namespace sluice::zone {

/// Acknowledges a message that can never be delivered, keeps a copy, and logs an error. A repeat does nothing. All that
/// were read before it must have been delivered. `reason` is shown to people.
void set_aside(sql::Connection& transaction, const std::string& agent, const Message& message,
               const std::string& reason);

/// `set_aside`, but that it leaves the queue where it is.
void keep_aside(sql::Connection& transaction, const std::string& agent, const Message& message,
                const std::string& reason);

struct SetAside {
  MessageId id = 0;
  Instant at;
  std::string topic;
  std::string reason;
  /// As `Message::text`. It may hold sensitive values.
  std::string text;
};

/// The newest `most`, oldest first.
std::vector<SetAside> list_set_aside(sql::Connection& connection, const std::string& agent, size_t most);

/// With all that it takes to send it again.
struct WholeSetAside : SetAside {
  MessageKind kind = MessageKind::event;
  bool is_opaque = false;
  std::string publisher;
  std::string label;
  /// Its subscription's filter and columns have been applied to `text`.
  bool is_selected = false;
};

std::optional<WholeSetAside> find_set_aside(sql::Connection& connection, const std::string& agent, MessageId id);

}  // namespace sluice::zone
