#pragma once

#include <stop_token>
#include <thread>

#include "store/lease.h"
#include "zone/config.h"

namespace sluice::worker {

/// The leader's duty of pushing messages: one event loop for all subscribers, which leaves the store to other threads.
class Pusher {
 public:
  /// `lease` lasts for `duration` at a time. It and `config` must outlive this.
  Pusher(store::Lease& lease, Milliseconds duration, const zone::Config& config);

  /// Whether the config has any subscriber for it.
  static bool is_needed(const zone::Config& config);

 private:
  /// When it is stopped, it waits a moment for the replies that are due, so that a successor repeats nothing.
  std::jthread thread_;
};

}  // namespace sluice::worker
