#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/process.h"
#include "store/database.h"

namespace sluice::store {

/// A transaction in which a lease has been proved. Every write to the store takes one.
class Fenced {
 public:
  [[nodiscard]] sql::Connection& connection() const { return connection_; }

 private:
  friend class Lease;
  explicit Fenced(sql::Connection& connection) : connection_(connection) {}

  sql::Connection& connection_;
};

/// Another process has taken the lease over. Its former holder must stop, and write nothing more.
class LeaseLost : public Error {
 public:
  using Error::Error;
};

struct LeaseHolder {
  std::string name;
  ProcessId process;
  int64_t token = 0;
  /// By the database's clock; negative once it has run out.
  Milliseconds left{};

  [[nodiscard]] bool is_live() const { return left.count() > 0 && !process.has_ended(); }
};

/// The sole right to a name, such as "job students", renewed in the background for as long as this object lives.
class Lease {
 public:
  /// Takes over at once from a holder that is known to have ended, and otherwise waits for its lease to run out.
  /// Throws if it is still being renewed after that long.
  Lease(Database& database, std::string name, Milliseconds duration = lease_time);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  /// Runs `action` in a transaction that also proves the lease, so no successor can start before it commits.
  /// `action` may be run again after a deadlock. Thread-safe.
  void write(const std::function<void(const Fenced&)>& action);

  /// Throws LeaseLost unless the lease will last a while yet. It asks the store only if renewals are late. Thread-safe.
  void check();

  /// Proves the lease within another lease's transaction, for a write that needs both.
  void prove(const Fenced& transaction) { renew(transaction.connection()); }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Database& database() const { return database_; }

 private:
  void acquire();
  bool try_acquire(const LeaseHolder* previous);
  void renew(sql::Connection& connection);
  void transact(const Action& action);
  void beat();

  Database& database_;
  const std::string name_;
  const Milliseconds duration_;
  const int64_t token_;
  /// When the last successful renewal began, on a clock that also runs while the machine is suspended.
  std::atomic<Milliseconds> renewed_{};

  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false;
  std::thread heartbeat_;
};

std::vector<LeaseHolder> list_leases(sql::Connection& connection);

}  // namespace sluice::store
