#include "run/turn.h"

#include <algorithm>
#include <utility>

#include "base/random.h"
#include "base/sleep.h"
#include "store/controls.h"
#include "store/events.h"
#include "store/fleet.h"
#include "store/migrations.h"

namespace sluice::run {
namespace {

constexpr Milliseconds watch_interval{500};
constexpr std::string_view interrupted_error = "it was interrupted";

std::unique_ptr<store::Lease> take_job_lease(const Environment& environment, const std::string& job) {
  await_migration(environment);
  return std::make_unique<store::Lease>(environment.store, store::job_lease_name(job), environment.lease,
                                        environment.hand_back);
}

}  // namespace

void await_migration(const Environment& environment) {
  const auto is_migrating = [&] { return environment.store.get(store::read_fleet).migrating; };
  if (!is_migrating()) return;
  log::write(log::Level::warning, "waiting for a migration of the store to end");
  while (is_migrating()) {
    if (!sleep_unless_stopped(Milliseconds(200), environment.hand_back))
      fail("the store is being migrated. Try again when that has ended.");
  }
  environment.store.get(store::stored_version);
}

Turn::Turn(const Environment& environment, const std::string& job)
    : Turn(environment, job, take_job_lease(environment, job)) {}

Turn::Turn(const Environment& environment, const std::string& job, std::unique_ptr<store::Lease> lease)
    : environment_(environment),
      job_(job),
      lease_(std::move(lease)),
      journal_(job),
      on_hand_back_(environment.hand_back, [this] {
        stop(Stop::handed_back, std::string(environment_.worker.empty() ? interrupted_error : store::drained_error));
      }) {
  follow_controls();
  watcher_ = std::jthread([this](const std::stop_token& end) { watch(end); });
}

void Turn::follow(Turn& head) {
  on_head_stop_.emplace(head.stop_.get_token(),
                        [this, &head] { stop(head.stopped().value(), head.explain(std::string())); });
}

void Turn::set_timeout(Milliseconds timeout) {
  const std::lock_guard lock(mutex_);
  timeout_ = timeout;
  timer_ = {};
}

void Turn::set_file(std::string path) {
  const std::lock_guard lock(mutex_);
  file_ = std::move(path);
}

void Turn::write(const std::function<void(const store::Fenced&)>& action) {
  Journal::Unsaved unsaved(journal_);
  lease_->write([&](const store::Fenced& transaction) {
    action(transaction);
    store::append_log(transaction, unsaved.lines());
  });
  unsaved.mark_saved();
}

void Turn::stop(Stop cause, std::string reason) {
  {
    const std::lock_guard lock(mutex_);
    if (cause_) return;
    cause_ = cause;
    reason_ = std::move(reason);
  }
  stop_.request_stop();
}

void Turn::check_stop() const {
  if (stop_.stop_requested()) throw Error(explain(std::string()));
}

void Turn::check() {
  check_stop();
  lease_->check();
}

std::optional<Stop> Turn::stopped() const {
  const std::lock_guard lock(mutex_);
  return cause_;
}

std::string Turn::explain(const std::exception& error) const {
  return explain(dynamic_cast<const std::bad_alloc*>(&error) == nullptr ? error.what() : "out of memory");
}

std::string Turn::explain(const std::string& error) const {
  const std::lock_guard lock(mutex_);
  return presentable(cause_ ? reason_ : error);
}

void Turn::follow_controls() {
  const store::JobControls controls = environment_.store.get(store::find_controls, job_);
  journal_.set_trace(controls.trace);
  if (cancels_.value_or(controls.cancels) != controls.cancels)
    stop(Stop::cancelled, "it was cancelled by " + controls.cancelled_by);
  cancels_ = controls.cancels;
}

void Turn::watch(const std::stop_token& end) {
  while (sleep_unless_stopped(watch_interval, end)) {
    std::unique_lock lock(mutex_);
    const Milliseconds timeout = timeout_;
    const bool is_late = timeout.count() != 0 && timer_.elapsed() > timeout;
    lock.unlock();
    if (is_late) stop(Stop::timed_out, "it took longer than its timeout of " + duration_text(timeout));
    try {
      follow_controls();
      const bool has_news = !Journal::Unsaved(journal_).lines().empty();
      if (has_news) write([](const store::Fenced&) {});
    } catch (const Error& error) {
      // The run's own next write meets the same fault, if it lasts.
      log::write(log::Level::debug, error.what(), {.job = job_});
    }
  }
}

connectors::RunInfo Turn::info(const store::RunRecord& run, const job::Job& job, const std::string& agent) {
  connectors::RunInfo info = info_of(run, job);
  info.oversight = {.stop = stop_.get_token(),
                    .is_tracing = [this] { return journal_.wants(log::Level::trace); },
                    .trace =
                        [this, agent](const std::string& statement, std::chrono::microseconds time) {
                          const std::chrono::duration<double, std::milli> shown = time;
                          journal_.trace(fmt::format("{:.1f} ms: {}", shown.count(), statement), agent);
                        }};
  info.store = &environment_.store;
  info.lease = lease_.get();
  info.zone = environment_.catalog.zone.get();
  return info;
}

connectors::LoadRequest Turn::request(const store::RunRecord& run, const job::Job& job, const job::Load& load) {
  const std::lock_guard lock(mutex_);
  return {.run = info(run, job, load.agent),
          .load = load.name,
          .lease = std::chrono::ceil<std::chrono::seconds>(environment_.lease),
          .check_lease = [this] { check(); },
          .file = file_};
}

Reading Turn::reading(store::RunRecord& run, const job::Job& job, Feed feed) {
  return {job,
          environment_.threads,
          journal_,
          run,
          info(run, job, job.extract.agent),
          [this] { check_stop(); },
          std::move(feed),
          [this](std::string path) { set_file(std::move(path)); }};
}

void Turn::start(store::RunRecord& run) const {
  const Instant started = environment_.clock();
  if (run.id != 0) run.stages = {{"queued", std::max(started - run.started, Milliseconds(0))}};
  run.job = job_;
  run.nonce = random_suffix();
  run.status = store::Status::running;
  run.started = started;
  run.worker = environment_.worker;
  run.config = environment_.catalog.hash;
  if (const auto job = environment_.catalog.jobs.find(job_); job != environment_.catalog.jobs.end()) {
    run.listeners = job->second.listeners;
    run.definition = job->second.definition;
    if (!job->second.parent.empty()) run.root = environment_.catalog.root_of(job->second).name;
  }
}

void Turn::end_stage(store::RunRecord& run, const std::string& stage) {
  const Milliseconds time = std::exchange(stage_, {}).elapsed();
  auto found = std::ranges::find(run.stages, stage, &store::StageTime::stage);
  if (found == run.stages.end()) found = run.stages.insert(found, {stage});
  found->time += time;
  journal_.debug(fmt::format("{} took {} ms", stage, time.count()));
}

}  // namespace sluice::run
