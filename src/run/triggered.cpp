#include "run/triggered.h"

#include "run/claimer.h"
#include "run/decision.h"
#include "run/file_backlog.h"
#include "run/follow_topic.h"
#include "run/sequel.h"
#include "run/session.h"
#include "run/take_files.h"
#include "store/claim_rows.h"
#include "store/triggers.h"

namespace sluice::run {
namespace {

using store::Fenced;
using store::Status;
using Fate = store::Fate::Kind;

/// A run that has taken this many processes down with it is not started again.
constexpr int most_deaths = 5;

/// One attempt at one trigger, under the job's lease.
class Attempt {
 public:
  Attempt(Turn& turn, const job::Job& job, const Supervisor& supervisor, FileBacklog& backlog)
      : turn_(turn), job_(job), supervisor_(supervisor), backlog_(backlog) {}

  bool claim() {
    std::optional<store::Claim> claimed;
    turn_.write([&](const Fenced& transaction) {
      sql::Connection& connection = transaction.connection();
      claimed.reset();
      if (!supervisor_.may_claim(connection)) return;
      claimed = store::claim(transaction, {store::trigger_queue(job_.name), {.concurrency = 1, .attempts = 0}});
      if (!claimed) return;
      trigger_ = store::trigger_of(connection, claimed->tasks.front());
      if (trigger_.awaits_approval()) return;
      run_ = store::find_run(connection, trigger_.run).value();
      is_too_late_ = trigger_.expires != Instant{} && trigger_.expires < store::read_clock(connection);
      // Its process died. That may have been after the run had ended well.
      if (run_.status == Status::running || is_worth_retrying(run_)) run_ = queue_another(transaction, trigger_);
    });
    if (claimed) claim_ = std::move(*claimed);
    return claimed.has_value();
  }

  void run() {
    if (!trigger_.awaits_approval() && run_.status != Status::queued) return end();
    if (trigger_.cancelled) return give_up("it was cancelled");
    if (is_too_late_) return give_up("its window closed before it could start");
    if (claim_.tasks.front().attempts >= most_deaths) {
      return give_up(
          fmt::format("its worker died {} times while running it. Does it have enough memory?", most_deaths));
    }
    if (trigger_.awaits_approval()) return load_approved();
    try {
      const job::Job job = turn_.environment().catalog.job_with(job_.name, run_.parameters);
      const Result result = trigger_.approval.empty()
                                ? take_turn(turn_, job, occasion())
                                : load_sequel(turn_, job, Decision::decode(trigger_.approval), occasion());
      run_ = result.run;
      has_more_ = result.has_more;
    } catch (const sql::SqlError&) {
      throw;
    } catch (const Error& error) {
      if (!turn_.stopped()) return give_up(error.what());
      run_.status = Status::failed;
      run_.error = turn_.explain(error);
    }
    conclude();
  }

  [[nodiscard]] const store::RunRecord& result() const { return run_; }
  [[nodiscard]] bool has_more() const { return has_more_; }

 private:
  /// Once it has taken effect this is the trigger of the approved run, so a sequel follows if that is cut short.
  void load_approved() {
    std::string refusal = "it could not be recorded. The worker's log says why.";
    try {
      run_ = approve_in(turn_, Decision::decode(trigger_.approval), [&](const Fenced& transaction, int64_t run) {
               store::Trigger taken = trigger_;
               taken.run = run;
               store::save_trigger(transaction, taken);
             }).run;
    } catch (const sql::SqlError&) {
      throw;
    } catch (const Error& error) {
      refusal = error.what();
    }
    trigger_ = turn_.environment().store.get(store::find_trigger, trigger_.id);
    const bool is_handed_back = turn_.stopped() == Stop::handed_back;
    if (!trigger_.awaits_approval()) return is_handed_back && is_worth_retrying(run_) ? put_back({}) : end();
    if (!is_handed_back) return give_up(turn_.explain(refusal));
    turn_.write([&](const Fenced& transaction) { finish(transaction, {Fate::handed_back}); });
  }

  Occasion occasion() {
    return {.run = run_,
            .supervisor = supervisor_,
            .progress = claim_.tasks.front().progress,
            .save_progress =
                [this](const Fenced& transaction, const std::string& progress) {
                  store::Claim noted = claim_;
                  noted.tasks.front().progress = progress;
                  store::save_progress(transaction, noted);
                  has_nothing_left_ = FileTrouble::in(progress).is_final;
                },
            .backlog = &backlog_};
  }

  /// Gives the trigger a new run.
  store::RunRecord queue_another(const Fenced& transaction, store::Trigger& trigger) const {
    // A run that is still open will be closed as failed, and the new one speaks for it.
    if (auto open = store::find_run(transaction.connection(), trigger.run); open && open->status == Status::running) {
      open->listeners.clear();
      store::save_run(transaction, *open);
    }
    store::RunRecord next{.job = job_.name,
                          .command = trigger.approval.empty() ? run_.command : std::string(sequel_command),
                          .status = Status::queued,
                          .started = turn_.environment().clock(),
                          .parameters = run_.job == job_.name ? run_.parameters : Parameters{},
                          .listeners = job_.listeners};
    trigger.run = next.id = store::save_run(transaction, next);
    store::save_trigger(transaction, trigger);
    return next;
  }

  void conclude() {
    const auto stop = turn_.stopped();
    if (stop == Stop::cancelled) return end();
    if (has_more_) return put_back({});
    if (!is_worth_retrying(run_) || has_nothing_left_) return end();
    if (stop == Stop::handed_back) return put_back({});
    if (trigger_.retries >= job_.retries) return end();
    const Milliseconds wait = store::QueuePolicy{.backoff = job_.retry_backoff}.wait_after(++trigger_.retries);
    turn_.journal().warn(
        fmt::format("retry {} of {} follows in {}", trigger_.retries, job_.retries, duration_text(wait)));
    put_back(wait);
  }

  void put_back(Milliseconds wait) {
    turn_.write([&](const Fenced& transaction) {
      fail_if_never_started(transaction);
      // Only the store knows which of the run's notes were committed.
      claim_.tasks = store::read_claims(transaction.connection(), claim_.queue, transaction.token()).at(0).tasks;
      store::Trigger trigger = trigger_;
      finish(transaction, {Fate::handed_back, wait});
      queue_another(transaction, trigger);
    });
  }

  void give_up(const std::string& reason) {
    if (trigger_.awaits_approval()) return refuse(reason);
    // It closes the run that a dead process left open.
    if (claim_.tasks.front().interrupted) const Session recovering(turn_);
    run_.status = Status::failed;
    run_.error = presentable(reason);
    turn_.journal().set_run(run_.id);
    turn_.journal().error(fmt::format("run {} failed: {}", run_.id, run_.error));
    end();
  }

  void refuse(const std::string& reason) {
    trigger_.refusal = presentable(reason);
    run_ = {.job = job_.name, .status = Status::failed, .error = trigger_.refusal};
    turn_.journal().warn("an approval was refused: " + reason);
    end();
  }

  void end() {
    trigger_.ended = true;
    turn_.write([&](const Fenced& transaction) {
      fail_if_never_started(transaction);
      // The queue of triggers is locked before those of the handlers, as when a job is cancelled.
      finish(transaction, {Fate::done});
      store::save_trigger(transaction, trigger_);
    });
  }

  void finish(const Fenced& transaction, store::Fate fate) const { store::finish(transaction, claim_, {&fate, 1}); }

  void fail_if_never_started(const Fenced& transaction) const {
    if (trigger_.awaits_approval()) return;
    store::RunRecord stored = store::find_run(transaction.connection(), trigger_.run).value();
    if (stored.status != Status::queued) return;
    turn_.start(stored);
    stored.status = Status::failed;
    stored.error = run_.error;
    stored.finished = stored.started;
    store::save_run(transaction, stored);
    store::track_run(transaction, stored, false);
  }

  Turn& turn_;
  const job::Job& job_;
  const Supervisor& supervisor_;
  FileBacklog& backlog_;
  store::Claim claim_;
  store::Trigger trigger_;
  store::RunRecord run_;
  bool has_more_ = false;
  bool has_nothing_left_ = false;
  bool is_too_late_ = false;
};

Found with_turn(const Environment& environment, const job::Job& job, const std::function<Found(Turn&)>& work) {
  auto lease = store::Lease::try_take(environment.store, lease_name(job), environment.lease);
  if (!lease) return Found::nothing;
  Turn turn(environment, job.name, std::move(lease));
  return work(turn);
}

}  // namespace

Found run_trigger(const Environment& environment, const job::Job& job, const Supervisor& supervisor,
                  const std::function<void(const store::RunRecord&)>& on_end) {
  return with_turn(environment, job, [&](Turn& turn) {
    FileBacklog backlog;
    for (Found found = Found::nothing;; found = Found::work) {
      Attempt attempt(turn, job, supervisor, backlog);
      if (!attempt.claim()) return found;
      supervisor.on_claim();
      attempt.run();
      if (on_end) on_end(attempt.result());
      if (!attempt.has_more() || backlog.waiting.empty() || turn.stopped() || supervisor.wants_thread_back())
        return Found::work;
    }
  });
}

Found run_realtime(const Environment& environment, const job::Job& job, const Supervisor& supervisor) {
  return with_turn(environment, job, [&](Turn& turn) {
    const Occasion occasion{.run = {.command = std::string(consume_command)}, .supervisor = supervisor};
    if (job.queue() == nullptr) return follow_topic(turn, job, occasion);
    const store::RunRecord run = take_turn(turn, job, occasion).run;
    if (run.status == Status::failed) return Found::trouble;
    return run.finished == Instant{} ? Found::nothing : Found::work;
  });
}

}  // namespace sluice::run
