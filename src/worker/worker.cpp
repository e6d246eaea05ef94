#include "worker/worker.h"

#include <algorithm>
#include <cstdlib>

#include "base/log.h"
#include "base/random.h"
#include "base/sleep.h"
#include "base/text.h"
#include "run/housekeeping.h"
#include "store/claims.h"
#include "store/migrations.h"
#include "store/open.h"
#include "worker/crew.h"
#include "worker/leadership.h"
#include "worker/lookout.h"
#include "worker/service.h"
#include "worker/topic_lookout.h"

namespace sluice::worker {
namespace {

/// After the work has been told to stop: how long it waits for the store, and how long anything may take.
constexpr std::chrono::seconds wait_for_store{3};
constexpr std::chrono::seconds wait_for_threads{8};

/// So that 16 busy workers fit MySQL's default of 151 connections.
constexpr size_t service_connections = 3;

void warn_of_idle_pools(const Options& options, const job::Catalog& catalog) {
  for (const std::string& pool : options.pools) {
    const auto is_in_it = [&](const auto& entry) { return entry.second.pool == pool; };
    if (options.role != Role::leader && std::ranges::none_of(catalog.jobs, is_in_it))
      log::write(log::Level::warning, fmt::format("no job is in the pool {}", quoted_value(pool)));
  }
}

}  // namespace

class Worker::Services {
 public:
  explicit Services(Options given)
      : options(std::move(given)),
        id(fmt::format("{}-{}", ProcessId::self().host, random_suffix())),
        catalog_(std::make_shared<const job::Catalog>(options.read_config())),
        own_store_(
            store::connector(options.store_url, {.reply_wait = std::chrono::ceil<std::chrono::seconds>(options.lease),
                                                 .connections = service_connections})),
        runs_store_(store::connector(options.store_url, {.connections = std::max<size_t>(options.threads, 4)})),
        viewer_(options, id),
        membership_(options, own_store_, viewer_, id),
        leadership_(options, own_store_, viewer_, membership_, id),
        crew_(options, runs_store_, viewer_, id, [this] { wake(dispatcher_); }) {
    runs_store_.be_patient(std::chrono::minutes(10), impatience_.get_token());
    warn_of_idle_pools(options, *catalog_);
  }

  void run() {
    if (join()) {
      start_services();
      supervise();
    }
    if (failure_) std::rethrow_exception(failure_);
  }

  void stop() {
    const std::lock_guard lock(mutex_);
    crew_.set_open(false);
    if (++stops_ == 1) log::write(log::Level::info, "stopping");
    changed_.notify_all();
  }

  void reload() {
    std::shared_ptr<const job::Catalog> fresh;
    std::string warning;
    try {
      job::Catalog read = options.read_config();
      // It is valid, but far more likely a file that is being written.
      if (read.jobs.empty() && !catalog()->jobs.empty()) fail("it has no jobs");
      fresh = std::make_shared<const job::Catalog>(std::move(read));
      log::write(log::Level::info, "read the config again; its hash is " + job::config_label(fresh->hash));
    } catch (const std::exception& error) {
      warning = run::presentable(fmt::format("kept the old config, as the new one is bad: {}", error.what()));
      log::write(log::Level::error, warning);
    }
    const std::lock_guard lock(mutex_);
    if (fresh) catalog_ = std::move(fresh);
    warning_ = std::move(warning);
    wake(heartbeat_);
  }

  [[nodiscard]] std::shared_ptr<const job::Catalog> catalog() const {
    const std::lock_guard lock(mutex_);
    return catalog_;
  }

  [[nodiscard]] bool is_leader() const { return leadership_.is_leader(); }

  [[nodiscard]] std::string why_unhealthy() const {
    const std::lock_guard lock(mutex_);
    return since_supervising_ && since_supervising_->elapsed() > std::chrono::minutes(1) ? "the worker is stuck" : "";
  }

  [[nodiscard]] std::string why_unready() const {
    if (!membership_.is_connected()) return "the store cannot be reached";
    const std::lock_guard lock(mutex_);
    return stops_ > 0 ? "the worker is stopping" : "";
  }

  const Options options;
  const std::string id;
  std::stop_source last_call;

 private:
  /// Waits for a store that is away, but not for one that refuses. False if it is stopped meanwhile.
  bool join() {
    while (true) {
      try {
        membership_.beat(catalog(), {});
        log::write(log::Level::info, fmt::format("worker {} serves {} with config {}", id,
                                                 options.role == Role::leader ? "no pool" : join_pools(),
                                                 job::config_label(catalog()->hash)));
        return true;
      } catch (const Error& error) {
        if (!is_outage(error)) throw;
        membership_.note_outage(error.what());
      }
      std::unique_lock lock(mutex_);
      if (changed_.wait_for(lock, Milliseconds(500), [&] { return stops_ > 0; })) return false;
    }
  }

  [[nodiscard]] std::string join_pools() const { return "the pools " + sluice::join(options.pools); }

  void start(std::unique_ptr<Service>& service, std::string duty, Service::Step step) {
    const std::lock_guard lock(services_mutex_);
    service = std::make_unique<Service>(std::move(duty), [this, step = std::move(step)] {
      try {
        return step();
      } catch (const store::StoreTooNew&) {
        give_up(std::current_exception());
        throw;
      } catch (const Error& error) {
        if (is_outage(error)) membership_.note_outage(error.what());
        throw;
      }
    });
  }

  void start_services() {
    start(heartbeat_, "send a heartbeat", [this] { return beat(); });
    start(reclaimer_, "take back abandoned work", [this] { return reclaim(); });
    start(housekeeper_, "keep house", [this] { return keep_house(); });
    if (options.role != Role::follower) start(leader_, "lead", [this] { return leadership_.step(!is_draining()); });
    if (options.role == Role::leader) return;
    start(inbox_, "empty the inbox", [this] { return empty_inbox(); });
    start(dispatcher_, "look for work", [this] { return dispatch(); });
  }

  void end(std::unique_ptr<Service>& service) {
    std::unique_lock lock(services_mutex_);
    const std::unique_ptr<Service> ending = std::move(service);
    lock.unlock();
  }

  void wake(const std::unique_ptr<Service>& service) {
    const std::lock_guard lock(services_mutex_);
    if (service) service->wake();
  }

  void give_up(std::exception_ptr failure) {
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = std::move(failure);
    crew_.set_open(false);
    stops_ = 2;
    changed_.notify_all();
  }

  [[nodiscard]] bool is_draining() const {
    const std::lock_guard lock(mutex_);
    return stops_ > 0 || viewer_.current()->told_to_drain;
  }

  [[nodiscard]] store::WorkerReport report() const {
    store::WorkerReport report{.busy = crew_.busy()};
    {
      const std::lock_guard lock(services_mutex_);
      for (const auto* service : {&reclaimer_, &leader_, &inbox_, &dispatcher_}) {
        if (*service && report.problem.empty()) report.problem = (*service)->problem();
      }
    }
    if (is_draining()) report.state = report.busy == 0 ? "drained" : "draining";
    const std::lock_guard lock(mutex_);
    if (stops_ > 0) report.state = "stopping";
    report.warning = warning_;
    return report;
  }

  Milliseconds beat() {
    membership_.beat(catalog(), report());
    return options.lease / 5;
  }

  Milliseconds reclaim() {
    if (!membership_.is_connected()) wake(heartbeat_);
    if (!membership_.may_take_over() || viewer_.current()->fleet.migrating) return options.lease / 60;
    for (const store::Reclaimed& queue : store::reclaim(own_store_)) {
      log::write(log::Level::warning,
                 fmt::format("took {} of queue {} back from a silent process{}",
                             counted(queue.returned + queue.dead, "task"), quoted_value(queue.queue),
                             queue.dead == 0 ? "" : fmt::format("; {} had no attempts left", queue.dead)));
      wake(dispatcher_);
    }
    return options.lease / 15;
  }

  /// Every worker looks, so that it depends on no pool and no leader.
  Milliseconds keep_house() {
    const auto config = catalog();
    const run::Environment environment{
        .store = own_store_, .catalog = *config, .lease = options.lease, .hand_back = last_call.get_token()};
    if (!is_draining() && membership_.may_take_over() && run::is_housekeeping_due(environment))
      run::keep_house(environment);
    return 4 * options.lease;
  }

  Milliseconds empty_inbox() {
    if (store::admit_inbox(own_store_) == 0) return std::chrono::hours(1);
    wake(dispatcher_);
    return {};
  }

  Milliseconds dispatch() {
    if (crew_.dispatch_rest()) return time_to_next_look(*viewer_.current());
    store::Outlook outlook;
    std::shared_ptr<const View> view;
    own_store_.use([&](sql::Connection& connection) {
      outlook = store::look_for_work(connection);
      view = viewer_.at_revision(connection, outlook.revision);
    });
    if (outlook.has_inbox && !view->fleet.migrating) wake(inbox_);
    topics_.look(*view, outlook.ready);
    crew_.dispatch(view, outlook.ready);
    return time_to_next_look(*view);
  }

  /// Sees drains through, and returns when the last is over and the worker has signed off.
  void supervise() {
    std::optional<Stopwatch> draining;
    std::jthread backstop;
    for (std::string state;;) {
      const store::WorkerReport now = report();
      if (std::exchange(state, now.state) != now.state) {
        wake(heartbeat_);
        wake(leader_);
      }
      draining = is_draining() ? draining.value_or(Stopwatch()) : std::optional<Stopwatch>();
      std::unique_lock lock(mutex_);
      since_supervising_.emplace();
      const int stops = stops_;
      lock.unlock();
      if (draining && (draining->elapsed() >= options.drain || stops > 1 || (stops > 0 && now.busy == 0))) {
        if (stops > 0 && !backstop.joinable())
          backstop = std::jthread([this](const std::stop_token& done) { limit_exit(done); });
        crew_.hand_back();
        if (stops > 0 && crew_.busy() == 0) break;
      }
      lock.lock();
      changed_.wait_for(lock, Milliseconds(draining ? 20 : 200), [&] { return stops_ != stops; });
    }
    last_call.request_stop();
    for (auto* service : {&housekeeper_, &dispatcher_, &inbox_, &reclaimer_, &leader_, &heartbeat_}) end(*service);
    leadership_.resign("it is stopping");
    membership_.leave();
  }

  /// A thread may be stuck in a call that nothing interrupts. Its lease covers it, as for a kill.
  void limit_exit(const std::stop_token& done) {
    if (!sleep_unless_stopped(wait_for_store, done)) return;
    impatience_.request_stop();
    if (!sleep_unless_stopped(wait_for_threads - wait_for_store, done)) return;
    log::write(log::Level::error, "some work did not stop in time; other workers will take it back");
    std::_Exit(1);
  }

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<const job::Catalog> catalog_;
  std::string warning_;
  int stops_ = 0;
  std::exception_ptr failure_;
  std::optional<Stopwatch> since_supervising_;

  /// The services give up at once during an outage, and within a lease on a connection that has gone dead, and so
  /// notice it. Runs wait for its end.
  store::Database own_store_;
  store::Database runs_store_;
  std::stop_source impatience_;
  Viewer viewer_;
  Membership membership_;
  Leadership leadership_;
  TopicLookout topics_{own_store_};

  mutable std::mutex services_mutex_;
  std::unique_ptr<Service> heartbeat_;
  std::unique_ptr<Service> reclaimer_;
  std::unique_ptr<Service> housekeeper_;
  std::unique_ptr<Service> leader_;
  std::unique_ptr<Service> inbox_;
  std::unique_ptr<Service> dispatcher_;
  Crew crew_;
};

Worker::Worker(Options options) : services_(std::make_unique<Services>(std::move(options))) {}
Worker::~Worker() = default;

void Worker::run() { services_->run(); }
void Worker::stop() { services_->stop(); }
void Worker::reload() { services_->reload(); }
const std::string& Worker::id() const { return services_->id; }
std::shared_ptr<const job::Catalog> Worker::catalog() const { return services_->catalog(); }
bool Worker::is_leader() const { return services_->is_leader(); }
std::string Worker::why_unhealthy() const { return services_->why_unhealthy(); }
std::string Worker::why_unready() const { return services_->why_unready(); }
std::stop_token Worker::last_call() const { return services_->last_call.get_token(); }

}  // namespace sluice::worker
