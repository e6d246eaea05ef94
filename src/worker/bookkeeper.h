#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "store/lease.h"
#include "worker/mailbox.h"
#include "worker/outbox.h"
#include "worker/service.h"

namespace sluice::worker {

/// Writes down what became of the leader's pushes, on a thread of its own. All that come during one commit share the
/// next. Thread-safe.
class Bookkeeper {
 public:
  struct Entry {
    std::string agent;
    std::optional<Receipt> receipt;
    /// Why the agent is failing, or "" if it has been reached.
    std::optional<std::string> health;
    /// The event that it has blocked on, or 0, and its epoch when that was sent.
    zone::MessageId blocked_on = 0;
    int64_t epoch = 0;
    /// Is posted once the entry is committed. Until then, the agent must have no other.
    Mailbox::Letter done;
  };

  Bookkeeper(store::Lease& lease, Mailbox& mailbox) : lease_(lease), mailbox_(mailbox) {}

  void add(std::vector<Entry> entries);

 private:
  Milliseconds step();

  store::Lease& lease_;
  Mailbox& mailbox_;
  std::mutex mutex_;
  std::vector<Entry> waiting_;
  /// They stay here for another try if the store fails.
  std::vector<Entry> writing_;
  Stopwatch since_rest_;
  Service service_{"record deliveries", [this] { return step(); }};
};

}  // namespace sluice::worker
