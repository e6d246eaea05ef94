#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "worker/delivery.h"
#include "worker/herald.h"
#include "worker/membership.h"
#include "worker/ticker.h"

namespace sluice::worker {

/// Stands for election, and does the leader's duties while it holds the lease.
class Leadership {
 public:
  Leadership(const Options& options, store::Database& store, Viewer& viewer, const Membership& membership,
             std::string worker);

  /// A Service's step. It resigns unless `willing`.
  Milliseconds step(bool willing);
  void resign(std::string_view why);

  /// False well before the lease can run out. Thread-safe.
  [[nodiscard]] bool is_leader() const;

 private:
  void stand();
  Milliseconds lead();

  const Options& options_;
  store::Database& store_;
  Viewer& viewer_;
  const Membership& membership_;
  const std::string worker_;
  /// How often it looks whether there is a leader.
  const Milliseconds interval_;

  mutable std::mutex mutex_;
  std::unique_ptr<store::Lease> lease_;
  int64_t term_ = 0;
  std::optional<Ticker> ticker_;
  std::optional<Herald> herald_;
  std::optional<Delivery> delivery_;
  Stopwatch since_tidying_;
};

}  // namespace sluice::worker
