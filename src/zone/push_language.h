#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "net/client_message.h"

namespace sluice::zone {

struct Config;
struct Message;
struct Subscriber;

/// What a subscriber's reply means for the packet that it answers.
struct Verdict {
  enum class Kind {
    accepted,  ///< It leaves the queue.
    retry,     ///< It is sent again after a backoff, and the agent's light tells why.
    suspect,   ///< A message in it may be to blame, or else the address. Sluice finds out which.
    refused,   ///< The subscriber has named this one message as bad. It is set aside.
    blocked,   ///< This one event stays, and events freeze until the agent lifts the block.
  };

  Kind kind = Kind::accepted;
  /// For the log. Empty if it is accepted.
  std::string reason;
};

/// How the leader speaks to one push subscriber. All subscribers share a thread, so nothing here may wait.
class PushLanguage {
 public:
  virtual ~PushLanguage() = default;

  /// Whether a request carries only one message, whatever `max_messages` says.
  [[nodiscard]] virtual bool is_one_at_a_time() const { return false; }

  /// Gives the body and its `Content-Type`, and any other headers. The caller compresses, signs and addresses it.
  /// `more` says that the last message's run goes on. An Error for a single message sets that message aside.
  [[nodiscard]] virtual net::ClientRequest encode(std::span<const Message> packet, bool more) const = 0;

  /// Gets every reply, also one with no status.
  [[nodiscard]] virtual Verdict judge(std::span<const Message> packet, const net::ClientReply& reply) const = 0;
};

struct PushRoute {
  /// Empty for the one in the config.
  std::string url;
  size_t max_buffer = 0;
  bool gzip = false;
  std::unique_ptr<PushLanguage> language;
};

/// Nothing for an agent that is not pushed to.
std::optional<PushRoute> push_route(const Config& config, const Subscriber& agent);

}  // namespace sluice::zone
