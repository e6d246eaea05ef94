#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "base/clock.h"
#include "sql/connection.h"

namespace sluice::store {

using Action = std::function<void(sql::Connection&)>;

/// How long a silent process keeps a job, and a silent session its locks.
constexpr std::chrono::seconds lease_time{15};

/// Connections that threads take turns with. Thread-safe.
class ConnectionPool {
 public:
  using Open = std::function<std::unique_ptr<sql::Connection>()>;

  /// Past `size`, a thread waits a moment for a connection to come free. It then opens another, since the holders may
  /// be waiting for it.
  ConnectionPool(Open open, size_t size) : open_(std::move(open)), size_(size) {}

  [[nodiscard]] bool can_open() const { return open_ != nullptr; }

  /// A connection that has thrown is closed, which also rolls its transaction back.
  void lend(const Action& action);

  void close_idle();

 private:
  struct Idle {
    std::unique_ptr<sql::Connection> connection;
    Stopwatch since;
  };

  std::unique_ptr<sql::Connection> borrow();
  std::unique_ptr<sql::Connection> take_idle();
  /// Null if it was never opened, or has been closed.
  void give_back(std::unique_ptr<sql::Connection> connection);

  const Open open_;
  const size_t size_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<Idle> idle_;
  /// With those that are being opened.
  size_t lent_ = 0;
  size_t waiting_ = 0;
};

}  // namespace sluice::store
