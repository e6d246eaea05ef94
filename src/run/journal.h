#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/logs.h"

namespace sluice::run {

/// What a run says as it goes. Each line goes to the process's log at once, and to the store with the next write.
/// Thread-safe.
class Journal {
 public:
  explicit Journal(std::string job) : job_(std::move(job)) {}

  /// The run that the following lines belong to.
  void set_run(int64_t run) { run_ = run; }

  /// Lines down to this level are kept and shown, whatever the process's own level.
  void set_trace(std::optional<log::Level> level) { trace_ = level.value_or(log::Level::off); }
  [[nodiscard]] bool wants(log::Level level) const { return level >= trace_ || log::is_wanted(level); }

  void trace(const std::string& message, const std::string& agent = {}) { add(log::Level::trace, message, agent); }
  void debug(const std::string& message, const std::string& agent = {}) { add(log::Level::debug, message, agent); }
  void info(const std::string& message, const std::string& agent = {}) { add(log::Level::info, message, agent); }
  void warn(const std::string& message, const std::string& agent = {}) { add(log::Level::warning, message, agent); }
  void error(const std::string& message, const std::string& agent = {}) { add(log::Level::error, message, agent); }

  /// For the store alone, where the run's result says the same.
  void record(log::Level level, const std::string& message, const std::string& agent);

  /// Warns of `count` records, which may be very many: the first are shown, up to `most_listed` go to the store, and
  /// the rest are only counted, as having been `what`.
  void warn_of_each(size_t count, const std::string& what, const std::string& agent,
                    const std::function<std::string(size_t)>& describe);

  static constexpr size_t most_listed = 10'000;

  /// The lines that the store does not have yet. While one lives, no other thread gets any, so that they are stored in
  /// order. The journal keeps them unless `mark_saved` is called.
  class Unsaved {
   public:
    explicit Unsaved(Journal& journal);

    [[nodiscard]] std::span<const store::LogEntry> lines() const { return lines_; }
    void mark_saved();

   private:
    Journal& journal_;
    const std::lock_guard<std::mutex> turn_;
    std::vector<store::LogEntry> lines_;
  };

  /// The first `most_listed` since the last call.
  std::vector<std::string> take_warnings();

 private:
  void add(log::Level level, const std::string& message, const std::string& agent);

  const std::string job_;
  std::atomic<int64_t> run_ = 0;
  std::atomic<log::Level> trace_ = log::Level::off;
  std::mutex saving_;
  std::mutex mutex_;
  std::vector<store::LogEntry> unsaved_;
  std::vector<std::string> warnings_;
};

/// A message as it may be kept and shown: one line, of bounded length, with no secret in it.
std::string presentable(const std::string& message);

}  // namespace sluice::run
