#include "worker/crew.h"

#include <algorithm>
#include <unordered_set>

#include "base/hash.h"
#include "base/log.h"
#include "store/triggers.h"

namespace sluice::worker {

Crew::Crew(const Options& options, store::Database& store, Viewer& viewer, std::string worker,
           std::function<void()> look_again)
    : options_(options),
      store_(store),
      viewer_(viewer),
      worker_(std::move(worker)),
      look_again_(std::move(look_again)) {}

Crew::~Crew() {
  for (Shift& shift : shifts_) shift.thread.join();
}

int Crew::busy() const {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(std::ranges::count(shifts_, false, &Shift::has_ended));
}

void Crew::hand_back() {
  std::vector<std::stop_source> sources;
  {
    const std::lock_guard lock(mutex_);
    for (const Shift& shift : shifts_) sources.push_back(shift.hand_back);
  }
  for (std::stop_source& source : sources) source.request_stop();
}

int Crew::shifts_on(const std::string& queue) const {
  return static_cast<int>(std::ranges::count(shifts_, queue, &Shift::queue));
}

bool Crew::wants_thread(const job::Job& job, const std::string& queue) {
  const Record& record = records_[queue];
  if (record.since_shift.elapsed() < record.rest) return false;
  // A thread that has yet to claim may find the only task.
  if (std::ranges::any_of(shifts_, [&](const Shift& shift) { return shift.queue == queue && !shift.has_claimed; }))
    return false;
  if (!run::runs_side_by_side(job)) return shifts_on(queue) == 0;
  return job.threads == 0 || shifts_on(queue) < job.threads;
}

void Crew::dispatch(const std::shared_ptr<const View>& view, std::span<const std::string> ready) {
  const std::lock_guard lock(mutex_);
  shifts_.remove_if([](const Shift& shift) { return shift.has_ended; });
  const std::unordered_set<std::string_view> with_work(ready.begin(), ready.end());
  std::erase_if(records_, [&](const auto& entry) { return !with_work.contains(entry.first); });

  view_ = view;
  wants_.clear();
  for (const std::string& queue : ready) {
    const auto job = view->jobs.find(queue);
    if (!is_open_ || job == view->jobs.end() || !wants_thread(*job->second, queue)) continue;
    // When many jobs fall due at once, the workers must not all race for the same few.
    const Milliseconds head_start(view->peers > 1 ? hash64(worker_ + queue) % 1000 : 0);
    wants_.push_back({shifts_on(queue), records_[queue].since_shift.elapsed() + head_start, queue});
  }
  std::ranges::sort(wants_, &Want::goes_after);
  since_dispatch_ = {};
  start_shifts();
}

bool Crew::dispatch_rest() {
  constexpr int64_t wants_per_millisecond = 10;
  const std::lock_guard lock(mutex_);
  if (!is_open_ || since_dispatch_.elapsed().count() >= std::ssize(wants_) / wants_per_millisecond) return false;
  shifts_.remove_if([](const Shift& shift) { return shift.has_ended; });
  start_shifts();
  return true;
}

void Crew::start_shifts() {
  for (; !wants_.empty() && std::ssize(shifts_) < options_.threads; wants_.pop_back()) {
    const std::string& queue = wants_.back().queue;
    Shift& shift = shifts_.emplace_back(view_, view_->jobs.at(queue), queue);
    shift.thread = std::jthread([this, &shift] { work(shift); });
  }
  is_short_handed_ = !wants_.empty() && wants_.back().threads == 0;
}

run::Supervisor Crew::supervise(Shift& shift) {
  return {.may_claim =
              [this, &shift](sql::Connection& connection) {
                const auto view = viewer_.at_revision(connection, store::read_revision(connection));
                const auto job = view->jobs.find(shift.queue);
                return is_open_ && job != view->jobs.end() && job->second->definition == shift.job->definition;
              },
          .on_claim =
              [this, &shift] {
                const std::lock_guard lock(mutex_);
                if (!std::exchange(shift.has_claimed, true) && run::runs_side_by_side(*shift.job)) look_again_();
              },
          // The limit of a minute keeps runs small enough to tell when something happened.
          .wants_thread_back =
              [this, &shift] {
                const Milliseconds allowed = is_short_handed_ ? Milliseconds(250) : std::chrono::minutes(1);
                return shift.has_claimed && shift.age.elapsed() > allowed;
              }};
}

void Crew::work(Shift& shift) {
  const job::Job& job = *shift.job;
  run::Environment environment{.store = store_,
                               .catalog = *shift.view->catalog,
                               .lease = options_.lease,
                               .worker = worker_,
                               .hand_back = shift.hand_back.get_token()};
  if (job.threads != 0) environment.threads = std::min<unsigned>(environment.threads, job.threads);
  run::Found found = run::Found::trouble;
  try {
    const run::Supervisor supervisor = supervise(shift);
    found = store::is_trigger_queue(shift.queue) ? run::run_trigger(environment, job, supervisor)
                                                 : run::run_realtime(environment, job, supervisor);
  } catch (const std::exception& error) {
    log::write(log::Level::error, run::presentable(error.what()), {.job = job.name});
  }
  end(shift, found);
}

void Crew::end(Shift& shift, run::Found found) {
  const std::lock_guard lock(mutex_);
  Record& record = records_[shift.queue];
  record.since_shift = {};
  record.letdowns = found == run::Found::work ? 0 : std::min(record.letdowns + 1, 8);
  // Finding nothing means a lost race at first, and then a job that is held or being run by hand.
  const Milliseconds longest = found == run::Found::trouble ? options_.lease * 2 / 3 : options_.lease / 8;
  record.rest = longest * ((1 << record.letdowns) - 1) / 255;
  shift.has_ended = true;
  look_again_();
}

}  // namespace sluice::worker
