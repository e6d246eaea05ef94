#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "store/lease.h"
#include "worker/mailbox.h"
#include "worker/outbox.h"
#include "worker/service.h"

namespace sluice::worker {

/// Writes down what became of the leader's pushes, on a thread of its own, one commit at a time. Only the mailbox's
/// thread calls it.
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
    /// May be null.
    std::function<void(sql::Connection& transaction, const zone::Message&, const std::string& reason)>
        before_setting_aside;
    /// Is posted once the entry is committed. Until then, the agent must have no other.
    Mailbox::Letter done;
  };

  Bookkeeper(store::Lease& lease, Mailbox& mailbox);

  [[nodiscard]] bool is_idle() const { return is_idle_; }
  /// An average of the last few.
  [[nodiscard]] std::chrono::nanoseconds commit_time() const { return commit_time_; }
  /// Only while it is idle.
  void take(std::vector<Entry> entries);

 private:
  Milliseconds step();
  void write();

  store::Lease& lease_;
  Mailbox& mailbox_;
  const bool is_sqlite_;
  bool is_idle_ = true;
  std::chrono::nanoseconds commit_time_{};
  std::mutex mutex_;
  std::vector<Entry> waiting_;
  /// They stay here for another try if the store fails.
  std::vector<Entry> writing_;
  Stopwatch since_rest_;
  Service service_{"record deliveries", [this] { return step(); }};
};

}  // namespace sluice::worker
