#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "run/leg.h"
#include "run/shared_place.h"
#include "run/turn.h"

namespace sluice::run {

/// One job under its lease, and each step of a run's life as one transaction:
///
///     begin ─┬─ clear ─ (start_sending ─ note_progress* ─ settle)* ─ finish
///            └─ hold ─┬─ clear …
///                     └─ finish
///
/// Whatever is cut short between two steps, `recover` completes from the store alone.
class Session {
 public:
  /// Recovers from whatever the lease's last holder left.
  explicit Session(Turn& turn);

  /// Runs `work`. If that throws, the run is recorded as failed, as far as the store allows.
  Result perform(const std::function<void()>& work);
  /// What `perform` does after a failure.
  void fail_with(const std::string& cause);

  /// Records the start of a run that is new or queued. It is `blocked`, and already finished, if the job is held or a
  /// relative is, by the run `held_relative`.
  void begin(store::RunRecord run, int64_t held_relative = 0);
  /// Makes the held run the current one.
  void resume(store::RunRecord held);

  /// A step's writes, which a family commits in one transaction with those of its other members.
  using Step = std::function<void(const store::Fenced&)>;
  void commit(const Step& step);

  [[nodiscard]] Step hold(std::span<const StagedLoad> staged);

  /// Commits the job to loading these changes, and releases any hold. A load that has an error fails here.
  /// A cursor's checkpoint moves here, since its changes are pending from now on.
  [[nodiscard]] Step clear(const job::Job& job, std::span<const StagedLoad> staged, bool approved);
  /// For after `clear`: a load with no known place sends nothing, which leaves all its changes owed.
  void abandon_placeless();

  /// Tells the load's neighbours what it may overwrite, and puts its own changes in doubt unless it `joins_store`.
  void start_sending(const std::string& load, std::span<const Overwrite> overwrites, bool joins_store);
  void note_progress(const std::string& load, const Leg& leg, std::span<const store::Action> store_writes = {});

  /// Moves a load's baseline on from `before`, and saves its record in the run.
  void settle(size_t index, diff::Baseline before, const diff::ChangeSet& changes, const diff::Outcomes& outcomes,
              std::span<const store::Action> store_writes = {});

  /// With a `shortfall`, a run that would be loaded is partial.
  void finish(store::Status status, const std::string& shortfall = {});
  /// Ends a held run, loading nothing.
  [[nodiscard]] Step roll_back();

  /// Puts the job's cursor where a person says. A load that needed the whole source still does.
  void move_cursor(const job::Job& job, const std::string& checkpoint, const Step& also);

  [[nodiscard]] store::RunRecord& run() { return run_; }
  [[nodiscard]] const store::JobState& state() const { return state_; }
  [[nodiscard]] const std::vector<store::BaselineRecord>& baselines() const { return baselines_; }
  [[nodiscard]] store::StoredBlobs& blobs() { return blobs_; }
  [[nodiscard]] Turn& turn() { return turn_; }
  [[nodiscard]] store::Lease& lease() { return turn_.lease(); }
  [[nodiscard]] Journal& journal() { return journal_; }

 private:
  [[nodiscard]] Step end(store::Status status);
  void keep_change_sets(const store::Fenced& transaction, std::span<const StagedLoad> staged) const;
  store::BaselineRecord& baseline_of(const std::string& load);
  void recover(const std::string& cause);
  /// Fails a load that was cleared, and settles it by what the store knows.
  void abandon_load(size_t index, const std::string& cause);

  Turn& turn_;
  const Environment& environment_;
  Journal& journal_;
  store::StoredBlobs blobs_;
  store::JobState state_;
  std::vector<store::BaselineRecord> baselines_;
  store::RunRecord run_;
};

/// Records a run that reads nothing. Unless the job is held, `conclude` gives its shortfall, or fails it by throwing.
Result record_idle_run(Turn& turn, const store::RunRecord& run, const std::function<std::string()>& conclude);

}  // namespace sluice::run
