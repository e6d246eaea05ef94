#pragma once

#include <optional>
#include <string>

#include "zone/queue.h"

/// What the store keeps of deliveries that went wrong.
namespace sluice::zone {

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
