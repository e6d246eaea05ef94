#pragma once

#include <atomic>
#include <chrono>
#include <stop_token>
#include <thread>

#include "base/clock.h"
#include "base/descriptor.h"
#include "net/server_url.h"

namespace sluice::connectors::ldap {

/// A connected socket that is shut down when a call on it overstays, or on `stop`. libldap's own timeouts cover neither
/// a TLS handshake, a write nor half a message.
class WatchedSocket {
 public:
  /// Throws if it cannot connect within `timeout`.
  WatchedSocket(const net::ServerUrl& url, Milliseconds timeout, std::stop_token stop);

  [[nodiscard]] int number() const { return socket_.number(); }

  /// Runs a call that may block. One thread at a time.
  template <class Call>
  int watch(Call call) {
    deadline_ = Clock::now() + timeout_;
    const int result = call();
    deadline_ = Clock::time_point::max();
    return result;
  }

  /// Throws the reason, if it has been shut down or should be.
  void check() const;

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] Descriptor connect_to(const net::ServerUrl& url) const;
  void keep_watch(const std::stop_token& done);

  const Milliseconds timeout_;
  const std::stop_token stop_;
  Descriptor socket_;
  std::atomic<Clock::time_point> deadline_ = Clock::time_point::max();
  std::atomic<bool> has_timed_out_ = false;
  std::jthread watcher_;
};

}  // namespace sluice::connectors::ldap
