#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "store/database.h"
#include "zone/config.h"
#include "zone/message.h"

namespace sluice::zone {

class PackCache;

struct PacketLimits {
  size_t messages = 1;
  /// Of the texts, with a byte between each two. The first message is given whatever its size, since only the caller
  /// knows what it comes to on the wire: it sets aside one that can never be sent.
  size_t bytes = most_message_bytes;
};

struct Packet {
  /// Oldest first.
  std::vector<Message> messages;
  /// Where to read on from. It is past whatever the filter has left out, so it may have moved though there are no
  /// messages. It can be acknowledged once they all are, and should be, or the queue seems never to empty.
  Position through;
  /// `AgentState::epoch` when it was read.
  int64_t epoch = 0;
};

/// Reads queues. A process needs only one: it keeps the packs that it has last read, up to a fixed size, ready to send,
/// so that subscribers share the work. A read costs the same however long the queue is. Thread-safe.
class Reader {
 public:
  /// Both must outlive it. It touches neither until it reads.
  Reader(store::Database& store, const Config& config);
  ~Reader();

  /// The next messages that are not acknowledged and come after `after`, with the subscriptions' filters and columns.
  /// There are none if the agent is disabled or sleeps, and no events while it is blocked.
  ///
  /// It changes nothing, but that it sets aside a message on which the filter fails. It throws if a filter names a
  /// column that a job's messages lack, so that they wait until the config is mended.
  Packet read(const std::string& agent, PacketLimits limits, Position after = {});

  /// `read` from the head of the queue for an agent that pulls, which may then acknowledge these messages by id.
  Packet hand_out(const std::string& agent, PacketLimits limits);

  /// `read`, whatever the agent's state, and with no writes at all.
  Packet peek(const std::string& agent, PacketLimits limits, Position after = {});

 private:
  class Pass;

  store::Database& store_;
  const Config& config_;
  std::unique_ptr<PackCache> cache_;
};

}  // namespace sluice::zone
