#pragma once

#include <csignal>
#include <functional>
#include <optional>
#include <stop_token>
#include <thread>

namespace sluice::cli {

/// The kernel drops a signal that PID 1 has no handler for. This makes SIGTERM, SIGINT and SIGHUP end a container's
/// first process as they would any other, with the exit code that a shell would report.
void keep_signals_fatal();

/// Takes those signals on a thread of its own instead.
class SignalThread {
 public:
  /// Call it before any thread starts, so that all inherit the mask. Signals then wait for a SignalThread.
  static void block();

  explicit SignalThread(std::function<void(int signal)> handle);

 private:
  std::jthread thread_;
};

/// While one lives, the first of those signals only asks the work to stop, so that it can end its queries and programs
/// and record what it has sent. A second ends the process, as does a delay of a few seconds. Make it before any thread.
class Interruption {
 public:
  Interruption();
  ~Interruption();

  /// For `Environment::hand_back`.
  static std::stop_token token();

  /// If a signal has come, ends the process by it, which tells a shell to leave its loop.
  static void pass_on();

 private:
  void take(int signal);

  std::jthread deadline_;
  std::optional<SignalThread> signals_;
};

/// For work that only reads, and so has nothing to report once it is interrupted.
auto interruptibly(const auto& work) {
  const Interruption interruption;
  auto result = work();
  Interruption::pass_on();
  return result;
}

}  // namespace sluice::cli
