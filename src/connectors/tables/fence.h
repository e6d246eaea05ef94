#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "connectors/agent.h"

namespace sluice::connectors::tables {

/// A session that has a table to itself among loads, for as long as its process stays awake.
///
/// The server ends a session that is silent for a whole lease, and so does the load's next worker. Either way its
/// open transaction is undone, so a worker that was frozen before COMMIT changes nothing when it wakes.
class FencedSession {
 public:
  /// A load may add one `helper` to its `main` session, whose turn it shares. An `appender` takes no turn and shuts
  /// nobody out.
  enum class Role { main, helper, appender };

  FencedSession(std::unique_ptr<sql::Connection> connection, const std::string& quoted_table,
                const LoadRequest& request, Role role);

  /// Runs `work` on the connection, which a thread otherwise keeps from falling idle while the run is busy elsewhere.
  template <class Work>
  auto use(Work work) {
    const std::lock_guard lock(mutex_);
    return work(*connection_);
  }

 private:
  void keep_alive(const std::stop_token& stop, Milliseconds interval);

  std::unique_ptr<sql::Connection> connection_;
  std::mutex mutex_;
  std::condition_variable_any stopped_;
  std::jthread keeper_;
};

}  // namespace sluice::connectors::tables
