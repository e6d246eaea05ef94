#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "run/environment.h"
#include "run/extraction.h"
#include "run/journal.h"

namespace sluice::run {

enum class Stop { handed_back, cancelled, timed_out };

/// One process's turn at a job: its lease, its journal, and whatever may end it early.
///
/// A thread follows the job's controls, and saves the journal, so that a long run can be watched and stopped.
/// Thread-safe.
class Turn {
 public:
  Turn(const Environment& environment, const std::string& job, std::unique_ptr<store::Lease> lease);

  /// Waits for any migration, and then for the job's own lease.
  Turn(const Environment& environment, const std::string& job);

  /// Stops this turn whenever `head` is stopped, which must outlive it.
  void follow(Turn& head);

  /// Stops the turn this long from now; 0 for never.
  void set_timeout(Milliseconds timeout);

  /// For `LoadRequest::file`, from now on.
  void set_file(std::string path);

  /// `Lease::write`, with the journal.
  void write(const std::function<void(const store::Fenced&)>& action);

  /// Throws if the turn has been stopped. Cheap.
  void check_stop() const;
  /// The same, and if the lease is lost.
  void check();

  [[nodiscard]] std::optional<Stop> stopped() const;
  /// It was stopped from outside, so its work is not to blame.
  [[nodiscard]] bool is_called_off() const { return stopped().value_or(Stop::timed_out) != Stop::timed_out; }
  /// What to report for an error. One that follows a stop is only its echo.
  [[nodiscard]] std::string explain(const std::exception& error) const;
  [[nodiscard]] std::string explain(const std::string& error) const;

  /// For the connections to one agent.
  [[nodiscard]] connectors::RunInfo info(const store::RunRecord& run, const job::Job& job, const std::string& agent);
  [[nodiscard]] connectors::LoadRequest request(const store::RunRecord& run, const job::Job& job,
                                                const job::Load& load);

  [[nodiscard]] Reading reading(store::RunRecord& run, const job::Job& job, Feed feed);

  /// Makes `run`, which is blank or queued, one that starts here and now.
  void start(store::RunRecord& run) const;

  /// Adds the time since the last call, or the start of the turn, to a stage of the run.
  void end_stage(store::RunRecord& run, const std::string& stage);

  [[nodiscard]] const Environment& environment() const { return environment_; }
  [[nodiscard]] const std::string& job() const { return job_; }
  [[nodiscard]] store::Lease& lease() { return *lease_; }
  [[nodiscard]] Journal& journal() { return journal_; }

  /// As `Occasion::on_start`. Set it before any run starts.
  std::function<void(const store::Fenced&, int64_t)> on_start = [](const auto&, int64_t) {};

 private:
  void stop(Stop cause, std::string reason);
  void watch(const std::stop_token& end);
  void follow_controls();

  const Environment& environment_;
  const std::string job_;
  const std::unique_ptr<store::Lease> lease_;
  Journal journal_;
  std::optional<int64_t> cancels_;
  Stopwatch stage_;

  mutable std::mutex mutex_;
  std::stop_source stop_;
  std::optional<Stop> cause_;
  std::string reason_;
  Milliseconds timeout_{};
  Stopwatch timer_;
  std::string file_;

  std::stop_callback<std::function<void()>> on_hand_back_;
  std::optional<std::stop_callback<std::function<void()>>> on_head_stop_;
  std::jthread watcher_;
};

/// Returns once no migration is running. Throws if one has left a store that this release cannot use.
void await_migration(const Environment& environment);

}  // namespace sluice::run
