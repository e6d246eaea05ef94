#pragma once

#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "run/environment.h"

namespace sluice::run {

/// Delivers events as they come, for as long as it lives. A handler has a thread to itself while it has any, unless
/// it only triggers a job. Failures are logged, and a handler that is paused is left alone.
class Courier {
 public:
  Courier(const Environment& environment, const std::vector<const job::Job*>& handlers);

  /// Makes the events that wait for their next attempt due now.
  void hasten();

  /// Returns once each event is delivered, or waits for its next attempt, or is another process's.
  void await_all();

  /// The same for the handlers that trigger jobs. Returns the queues that have been filled since the last call.
  std::set<std::string> await_triggers();

 private:
  void await(const std::function<bool(const job::Job&)>& is_awaited);
  void dispatch();
  void share_out(const std::vector<const job::Job*>& handlers, size_t most_threads);
  void deliver(const job::Job& handler);

  const Environment& environment_;
  /// By name, which is also that of their queues.
  const std::map<std::string, const job::Job*> handlers_;

  std::mutex filled_mutex_;
  std::set<std::string> filled_;

  std::mutex mutex_;
  /// Removing the last handler of a thread waits for it.
  std::map<const job::Job*, std::shared_future<void>> deliveries_;
  std::jthread watcher_;
};

}  // namespace sluice::run
