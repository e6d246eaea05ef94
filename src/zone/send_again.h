#pragma once

#include <span>
#include <string>
#include <vector>

#include "store/database.h"
#include "zone/config.h"
#include "zone/message.h"

/// What becomes of messages that were set aside. No `ids` stand for all; one that is not set aside is an Error.
namespace sluice::zone {

struct SentAgain {
  struct Left {
    MessageId id = 0;
    std::string reason;
    /// It would have been sent with `even_if_stale`.
    bool is_stale = false;
  };

  uint64_t queued = 0;
  /// Those that the subscription turned out not to want.
  uint64_t filtered = 0;
  /// Those that stay aside.
  std::vector<Left> left;
};

struct SendAgain {
  std::vector<MessageId> ids;
  /// Also an event that might undo a later change to its record.
  bool even_if_stale = false;
  std::string by;
};

/// Puts events at the end of the agent's queue, with new ids, some at a time.
SentAgain send_again(store::Database& store, const Config& config, const std::string& agent, const SendAgain& wanted);

/// Returns how many that was, and logs an error if there were any.
uint64_t drop_set_aside(sql::Connection& transaction, const std::string& agent, std::span<const MessageId> ids,
                        const std::string& by);

}  // namespace sluice::zone
