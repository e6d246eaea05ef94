#pragma once

#include <functional>
#include <string>
#include <vector>

#include "store/logs.h"

namespace sluice::run {

/// What a run says as it goes. Each line goes to the process's log at once, and to the store with the next write.
class Journal {
 public:
  explicit Journal(std::string job) : job_(std::move(job)) {}

  /// The run that the following lines belong to.
  void set_run(int64_t run) { run_ = run; }

  void info(const std::string& message, const std::string& agent = {}) { add(log::Level::info, message, agent); }
  void warn(const std::string& message, const std::string& agent = {}) { add(log::Level::warning, message, agent); }
  void error(const std::string& message, const std::string& agent = {}) { add(log::Level::error, message, agent); }

  /// For the store alone, where the run's result says the same.
  const std::string& record(log::Level level, const std::string& message, const std::string& agent);

  /// Warns of `count` records, which may be very many: the first are shown, up to `most_listed` go to the store, and
  /// the rest are only counted, as having been `what`.
  void warn_of_each(size_t count, const std::string& what, const std::string& agent,
                    const std::function<std::string(size_t)>& describe);

  static constexpr size_t most_listed = 10'000;

  /// The lines that the store does not have yet.
  [[nodiscard]] const std::vector<store::LogEntry>& unsaved() const { return unsaved_; }
  void mark_saved() { unsaved_.clear(); }

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void add(log::Level level, const std::string& message, const std::string& agent);

  std::string job_;
  int64_t run_ = 0;
  std::vector<store::LogEntry> unsaved_;
  std::vector<std::string> warnings_;
};

/// A message as it may be kept and shown: one line, of bounded length, with no secret in it.
std::string presentable(const std::string& message);

}  // namespace sluice::run
