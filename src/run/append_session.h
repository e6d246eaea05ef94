#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "run/occasion.h"

namespace sluice::run {

/// The life of a run that appends. It has no baseline to recover, so many may be open at once.
class AppendSession {
 public:
  AppendSession(Turn& turn, const job::Job& job, store::RunRecord run);

  /// Runs `work` and records how the run ended, if it has been saved or has failed.
  Result perform(const std::function<void()>& work);

  /// Records the start of a run whose source is not a queue.
  void begin();

  /// Saves the run as it is now in the transaction of `action`, if that returns true.
  void commit(const std::function<bool(const store::Fenced&)>& action);

  /// Throws if the job has state from a time when it had a key, since all its records would be added again.
  void refuse_if_it_had_a_key(sql::Connection& connection) const;

  /// Whether a task with this progress has had its records delivered to `load`. Throws if that cannot be found out.
  bool has_arrived(std::string_view progress, const job::Load& load);

  /// Makes `error` that of the load at `place` among the enabled ones, and returns a line that says so.
  [[nodiscard]] std::string blame_load(size_t place, const Error& error);
  /// The same, and the line goes to the journal.
  void fail_load(size_t place, const Error& error);

  /// Keeps the run from counting as loaded, for a reason that is no one load's.
  void note_shortfall(std::string reason) { shortfall_ = std::move(reason); }

  [[nodiscard]] Turn& turn() { return turn_; }
  [[nodiscard]] const job::Job& job() const { return job_; }
  /// Its loads are the job's enabled ones.
  [[nodiscard]] store::RunRecord& run() { return run_; }

 private:
  void conclude();

  Turn& turn_;
  const job::Job& job_;
  store::RunRecord run_;
  std::string shortfall_;
  bool has_begun_ = false;
};

}  // namespace sluice::run
