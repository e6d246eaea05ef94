#include "run/session.h"

#include <algorithm>

#include "base/random.h"
#include "base/text.h"
#include "diff/fold.h"
#include "run/day_count.h"
#include "run/notify_changes.h"
#include "run/outcome.h"
#include "run/resume.h"
#include "run/take_messages.h"

namespace sluice::run {
namespace {

using store::Fenced;
using store::Status;

std::vector<store::BlobId> blobs_of(const diff::Baseline& baseline, store::BlobId manifest) {
  std::vector<store::BlobId> blobs = diff::blobs_of(baseline.segments);
  std::ranges::copy(diff::blobs_of(baseline.owed), std::back_inserter(blobs));
  blobs.push_back(manifest);
  return blobs;
}

store::BlobId save_arrived(store::Blobs& blobs, const store::LoadRecord& load, const diff::ChangeSet& changes,
                           const diff::Outcomes& outcomes) {
  if (outcomes.accepted.empty()) return 0;
  const Bitmap missed = changes.all() - outcomes.accepted;
  if (missed.empty()) return load.change_set;
  diff::ChangeSet arrived = changes;
  arrived.leave_out(missed);
  return arrived.save(blobs);
}

bool is_replaced_whole(const job::Catalog& catalog, const std::string& job, const std::string& load) {
  const job::Load* found = catalog.jobs.contains(job) ? catalog.job(job).find_load(load) : nullptr;
  return found != nullptr && found->destination->traits().whole;
}

void mark_failed(store::LoadRecord& load, const std::string& error) {
  load.status = Status::failed;
  load.error = error;
  set_counts(load, {});
}

}  // namespace

Session::Session(Turn& turn)
    : turn_(turn),
      environment_(turn.environment()),
      journal_(turn.journal()),
      blobs_(turn.lease()),
      state_{.name = turn.job()} {
  recover("its process ended before the run did");
}

void Session::commit(const Step& step) {
  Journal::Unsaved unsaved(journal_);
  blobs_.commit([&](const Fenced& transaction) {
    step(transaction);
    store::append_log(transaction, unsaved.lines());
  });
  unsaved.mark_saved();
}

Result Session::perform(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    fail_with(turn_.explain(error));
  }
  return {run_, journal_.take_warnings()};
}

void Session::fail_with(const std::string& cause) {
  turn_.end_stage(run_, run_.loads.empty() ? "extract" : "load");
  store::RunRecord attempt = run_;
  attempt.status = Status::failed;
  attempt.error = cause;
  attempt.loads.clear();
  try {
    // A successor also deletes this run's drafts, which must not be reported as damage.
    lease().write([](const Fenced&) {});
    // The store knows best how far the run got: a commit that seemed to fail may have gone through.
    recover(cause);
    const auto stored = environment_.store.get(store::find_run, attempt.id == 0 ? state_.last_run : attempt.id);
    if (stored && stored->nonce == attempt.nonce) attempt = *stored;
    if (attempt.error != cause) journal_.error(cause);
  } catch (const store::LeaseLost& lost) {
    journal_.error(attempt.error = lost.what());
  } catch (const std::exception& next) {
    journal_.error(cause);
    if (cause != next.what())
      journal_.error(fmt::format("the next run will tidy up, as this one cannot: {}", next.what()));
  }
  run_ = attempt;
}

void Session::recover(const std::string& cause) {
  blobs_.discard();
  const uint64_t extracted = run_.extracted;
  const std::vector<store::StageTime> stages = run_.stages;
  state_ = environment_.store.get(store::find_job, state_.name);
  baselines_ = environment_.store.get(store::baselines_of_job, state_.name);
  if (state_.open_run == 0) return;

  const auto open = environment_.store.get(store::find_run, state_.open_run);
  if (!open) fail("the store is damaged: run {} is missing. Restore the store from a backup.", state_.open_run);
  run_ = *open;
  run_.error = cause;
  run_.extracted = std::max(run_.extracted, extracted);
  if (!stages.empty()) run_.stages = stages;
  journal_.set_run(run_.id);
  journal_.error(fmt::format("run {} failed: {}", run_.id, cause));
  for (size_t index = 0; index < run_.loads.size(); ++index) {
    if (run_.loads[index].status == Status::running) abandon_load(index, cause);
  }
  finish(run_.loads.empty() ? Status::failed : overall_status(run_));
}

void Session::abandon_load(size_t index, const std::string& cause) {
  store::LoadRecord& load = run_.loads[index];
  const store::BaselineRecord& baseline = baseline_of(load.name);
  const diff::ChangeSet changes = diff::ChangeSet::load(blobs_, baseline.pending);
  const auto legs = environment_.store.get(store::held_blobs, baseline.progress_holder());
  diff::Outcomes outcomes = read_legs(blobs_, legs);
  if (legs.empty() && baseline.sending) outcomes.unknown = changes.all();
  mark_failed(load, cause);
  set_counts(load, changes.count(outcomes.accepted));
  load.in_doubt = outcomes.unknown.count();
  settle(index, diff::Baseline::load(blobs_, baseline.manifest), changes, outcomes);
}

void Session::begin(store::RunRecord run, int64_t held_relative) {
  run_ = std::move(run);
  turn_.start(run_);
  run_.blocked_by = held_relative != 0 ? held_relative : state_.held_run;
  run_.extract = state_.extract;
  if (run_.blocked_by != 0) {
    run_.status = Status::blocked;
    run_.finished = run_.started;
    run_.trips = environment_.store.get(store::find_run, run_.blocked_by).value().trips;
  }
  commit([&](const Fenced& transaction) {
    state_.last_run = store::save_run(transaction, run_);
    state_.open_run = run_.blocked_by == 0 ? state_.last_run : 0;
    turn_.on_start(transaction, state_.last_run);
    store::save_job(transaction, state_);
  });
  run_.id = state_.last_run;
  journal_.set_run(run_.id);
}

void Session::resume(store::RunRecord held) {
  run_ = std::move(held);
  journal_.set_run(run_.id);
}

void Session::keep_change_sets(const Fenced& transaction, std::span<const StagedLoad> staged) const {
  std::vector<store::BlobId> blobs;
  for (size_t i = 0; i < staged.size(); ++i) {
    std::ranges::copy(diff::blobs_of(staged[i].changes.segments), std::back_inserter(blobs));
    blobs.push_back(run_.loads[i].change_set);
    if (const store::BlobId adopted = run_.loads[i].adopted; adopted != 0)
      std::ranges::copy(blobs_of(staged[i].baseline, adopted), std::back_inserter(blobs));
  }
  store::hold_blobs(transaction, store::run_blob_holder(run_.id), blobs);
}

Session::Step Session::hold(std::span<const StagedLoad> staged) {
  run_.status = Status::held;
  run_.finished = environment_.clock();
  for (store::LoadRecord& load : run_.loads) load.status = Status::held;
  state_.held_run = run_.id;
  state_.open_run = 0;
  return [this, staged](const Fenced& transaction) {
    keep_change_sets(transaction, staged);
    consume_messages(transaction, run_);
    store::save_run(transaction, run_);
    store::save_job(transaction, state_);
    blobs_.drop_drafts(transaction);
  };
}

store::BaselineRecord& Session::baseline_of(const std::string& load) {
  const auto found = std::ranges::find(baselines_, load, &store::BaselineRecord::load);
  if (found != baselines_.end()) return *found;
  return baselines_.emplace_back(store::BaselineRecord{.job = state_.name, .load = load, .id = random_id()});
}

Session::Step Session::clear(const job::Job& job, std::span<const StagedLoad> staged, bool approved) {
  std::vector<std::pair<store::BaselineRecord, const StagedLoad*>> cleared;
  for (size_t i = 0; i < staged.size(); ++i) {
    store::LoadRecord& load = run_.loads[i];
    load.status = Status::running;
    const diff::ChangeSet& changes = staged[i].changes;
    if (!load.error.empty() && !(changes.stays_pending && can_clear(load))) {
      mark_failed(load, load.error);
      continue;
    }
    store::BaselineRecord& baseline = baseline_of(load.name);
    if (load.first_load) {
      baseline = {baseline.job, baseline.load, baseline.id, load.place,
                  changes.layout.schema.project(changes.layout.key).names()};
    }
    if (load.adopted != 0) {
      baseline.manifest = load.adopted;
      baseline.records = load.baseline;
    }
    baseline.pending = load.change_set;
    baseline.reach = changes.reach;
    baseline.untried = staged[i].is_first_attempt && !approved;
    baseline.today = day_count(baseline, changes, approved ? environment_.clock() : run_.started, job.timezone);
    if (!approved && !baseline.untried) count_toward_day(baseline.today, changes, load.facts);
    // What was not approved must meet the same limit again.
    if (approved && load.unapproved == 0 && job.kind == job::JobKind::realtime)
      renew_allowance(baseline.today, run_.trips, load.name);
    cleared.emplace_back(baseline, &staged[i]);
  }

  run_.status = Status::running;
  run_.finished = {};
  state_ = {state_.name, 0, run_.id, state_.last_run, run_.extract};
  return [this, staged, cleared](const Fenced& transaction) {
    keep_change_sets(transaction, staged);
    consume_messages(transaction, run_);
    for (const auto& [baseline, load] : cleared) {
      store::save_baseline(transaction, baseline);
      for (const store::BlobId list : load->overwrites)
        store::release_blob(transaction, baseline.overwrite_holder(), list);
      if (baseline.manifest == 0) store::hold_blobs(transaction, baseline.blob_holder(), {});
      if (run_.loads[load - staged.data()].adopted != 0)
        store::hold_blobs(transaction, baseline.blob_holder(), blobs_of(load->baseline, baseline.manifest));
    }
    store::save_run(transaction, run_);
    store::save_job(transaction, state_);
  };
}

void Session::abandon_placeless() {
  for (size_t i = 0; i < run_.loads.size(); ++i) {
    const store::LoadRecord& load = run_.loads[i];
    if (load.status == Status::running && !load.error.empty()) abandon_load(i, load.error);
  }
}

void Session::start_sending(const std::string& load, std::span<const Overwrite> overwrites, bool joins_store) {
  if (joins_store && overwrites.empty()) return;
  store::BaselineRecord& baseline = baseline_of(load);
  baseline.sending = !joins_store;
  std::vector<store::BlobId> lists;
  for (const Overwrite& overwrite : overwrites) lists.push_back(overwrite.save(blobs_));
  commit([&](const Fenced& transaction) {
    store::save_baseline(transaction, baseline);
    for (size_t i = 0; i < lists.size(); ++i)
      store::hold_blob(transaction, overwrites[i].holder.overwrite_holder(), lists[i]);
  });
}

void Session::note_progress(const std::string& load, const Leg& leg, std::span<const store::Action> store_writes) {
  const store::BlobId saved = leg.save(blobs_);
  commit([&](const Fenced& transaction) {
    store::hold_blob(transaction, baseline_of(load).progress_holder(), saved);
    for (const store::Action& write : store_writes) write(transaction.connection());
  });
}

void Session::settle(size_t index, diff::Baseline before, const diff::ChangeSet& changes,
                     const diff::Outcomes& outcomes, std::span<const store::Action> store_writes) {
  store::LoadRecord& load = run_.loads[index];
  diff::Baseline next = diff::advance(blobs_, std::move(before), changes, outcomes);
  load.arrived = save_arrived(blobs_, load, changes, outcomes);
  store::BaselineRecord baseline = baseline_of(load.name);
  const std::vector<store::Action> messages =
      notify_changes(turn_, blobs_, {run_, load, changes, outcomes.accepted, baseline.untried});
  baseline.untried = baseline.untried && next.records() == 0 && load.status != Status::loaded;
  // A first attempt that got nothing in leaves no baseline, unless that must keep its changes.
  const bool void_attempt = baseline.untried && !changes.stays_pending;
  std::vector<store::BlobId> kept;
  if (!void_attempt) {
    // The version before is kept too, for a plan or a neighbouring load that is reading it just now.
    kept = blobs_of(diff::Baseline::load(blobs_, baseline.manifest), baseline.manifest);
    diff::fold(blobs_, next, diff::RowCodec(changes.layout.schema), environment_.threads,
               is_replaced_whole(environment_.catalog, run_.job, load.name));
    baseline.manifest = next.save(blobs_);
    std::ranges::copy(blobs_of(next, baseline.manifest), std::back_inserter(kept));
  }
  baseline.records = next.records();
  baseline.pending = 0;
  baseline.sending = false;
  if (baseline.today.opening == 0) baseline.today.opening = baseline.records;
  // An immediate load has them, and so has one whose other changes went ahead of its deletes.
  const bool may_have_legs = changes.nonce != 0 || changes.deletes().size != 0;

  commit([&](const Fenced& transaction) {
    store::hold_blobs(transaction, baseline.blob_holder(), kept);
    if (load.arrived != 0 && load.arrived != load.change_set)
      store::hold_blob(transaction, store::run_blob_holder(run_.id), load.arrived);
    if (may_have_legs) store::hold_blobs(transaction, baseline.progress_holder(), {});
    void_attempt ? store::remove_baseline(transaction, baseline) : store::save_baseline(transaction, baseline);
    store::save_load(transaction, run_, index);
    for (const store::Action& write : store_writes) write(transaction.connection());
    for (const store::Action& write : messages) write(transaction.connection());
  });
  baseline_of(load.name) = baseline;
  if (void_attempt)
    std::erase_if(baselines_, [&](const store::BaselineRecord& other) { return other.id == baseline.id; });
}

void Session::finish(Status status, const std::string& shortfall) {
  const Step ending = end(status);
  note_shortfall(run_, shortfall);
  commit(ending);
}

Session::Step Session::roll_back() {
  for (store::LoadRecord& load : run_.loads) load.status = Status::rolled_back;
  return end(Status::rolled_back);
}

Session::Step Session::end(Status status) {
  run_.status = status;
  run_.finished = environment_.clock();
  state_.held_run = state_.open_run = 0;
  return [this](const Fenced& transaction) {
    store::save_run(transaction, run_);
    store::save_job(transaction, state_);
    blobs_.drop_drafts(transaction);
  };
}

void Session::move_cursor(const job::Job& job, const std::string& checkpoint, const Step& also) {
  const int64_t reach = reach_of(job, std::exchange(state_.extract.checkpoint, checkpoint));
  for (store::BaselineRecord& baseline : baselines_)
    baseline.reach = baseline.reach == reach ? reach_of(job, checkpoint) : 0;
  commit([&](const Fenced& transaction) {
    also(transaction);
    for (const store::BaselineRecord& baseline : baselines_) store::save_baseline(transaction, baseline);
    store::save_job(transaction, state_);
  });
}

Result record_idle_run(Turn& turn, const store::RunRecord& run, const std::function<std::string()>& conclude) {
  Session session(turn);
  return session.perform([&] {
    session.begin(run);
    if (session.run().status == Status::blocked) return;
    turn.check_stop();
    session.finish(Status::loaded, conclude());
  });
}

}  // namespace sluice::run
