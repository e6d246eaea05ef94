#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <stop_token>
#include <thread>

#include "base/clock.h"

namespace sluice::connectors {

/// Watches one exchange with a server, from a thread of its own, so that no wait inside a library can outlast it.
class Vigil {
 public:
  Vigil(Milliseconds timeout, const std::stop_token& stop);

  /// Fires when `stop` does, or when `timeout` passes without progress.
  [[nodiscard]] std::stop_token alarm() const { return alarm_.get_token(); }
  void note_progress() { deadline_ = Clock::now() + timeout_; }

  /// If the alarm has fired, throws why.
  void check() const;

 private:
  using Clock = std::chrono::steady_clock;

  void watch(const std::stop_token& done);

  Milliseconds timeout_;
  std::atomic<Clock::time_point> deadline_;
  std::atomic<bool> is_late_ = false;
  std::stop_source alarm_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::jthread watcher_;
};

}  // namespace sluice::connectors
