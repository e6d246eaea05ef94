#include "ops/follow_events.h"

#include <algorithm>
#include <map>

#include "base/log.h"
#include "run/courier.h"
#include "run/raise_alerts.h"
#include "run/triggered.h"
#include "store/controls.h"
#include "store/event_record.h"
#include "store/events.h"
#include "store/live_fleet.h"
#include "store/triggers.h"

namespace sluice::ops {
namespace {

std::vector<const job::Job*> unattended_handlers(sql::Connection& connection, const job::Catalog& catalog) {
  const store::LiveFleet fleet = store::LiveFleet::read(connection);
  const bool has_leader = !fleet.empty() && !store::read_fleet(connection).leader.empty();
  std::vector<const job::Job*> handlers;
  for (const auto& [name, handler] : catalog.handlers) {
    const bool is_attended = fleet.newest(name) != nullptr && (has_leader || handler.pool != job::leader_pool);
    if (handler.enabled && !is_attended) handlers.push_back(&handler);
  }
  return handlers;
}

bool has_trigger_from_event(sql::Connection& connection, const std::string& queue) {
  const std::vector<store::Task> tasks = store::list_tasks(connection, queue, store::TaskState::waiting, SIZE_MAX);
  return std::ranges::any_of(tasks, [&](const store::Task& task) {
    const auto run = store::find_run(connection, store::trigger_of(connection, task).run);
    return run && run->command == store::event_command;
  });
}

void report(const store::RunRecord& run) {
  const bool is_loaded = run.status == store::Status::loaded;
  log::write(is_loaded ? log::Level::info : log::Level::warning, "triggered: " + store::summary_of(run),
             {.job = run.job, .run = run.id, .traced = log::is_wanted(log::Level::warning)});
}

/// Runs the jobs that handlers have triggered. Any other trigger is left for a worker.
class Followers {
 public:
  explicit Followers(const run::Environment& environment) : environment_(environment) {
    for (const auto& [name, job] : environment.catalog.jobs) {
      if (job.enabled) by_queue_.emplace(store::trigger_queue(name), &job);
    }
  }

  /// A handler's trigger may have merged with one that was waiting, so `filled` tells of it. False if none ran.
  bool run_round(const std::set<std::string>& filled) {
    const std::vector<const job::Job*> due =
        environment_.store.get([&](sql::Connection& connection) { return find_due(connection, filled); });
    bool has_run = false;
    for (const job::Job* job : due) {
      run::await_migration(environment_);
      has_run |= run::run_trigger(environment_, *job, {}, report) == run::Found::work;
    }
    return has_run;
  }

 private:
  std::vector<const job::Job*> find_due(sql::Connection& connection, const std::set<std::string>& filled) {
    const store::LiveFleet fleet = store::LiveFleet::read(connection);
    std::vector<std::string> ready = store::look_for_work(connection).ready;
    std::ranges::sort(ready);
    std::vector<const job::Job*> due;
    for (const std::string& queue : ready) {
      const auto job = by_queue_.find(queue);
      if (job == by_queue_.end()) continue;
      const std::string& name = job->second->name;
      if (fleet.newest(name) != nullptr) continue;
      if (!filled.contains(queue) && !has_trigger_from_event(connection, queue)) continue;
      if (!store::find_controls(connection, name).paused) {
        due.push_back(job->second);
      } else if (told_of_.insert(name).second) {
        log::write(log::Level::warning, fmt::format("job \"{}\" has been triggered, and is paused.", name), {name});
      }
    }
    return due;
  }

  const run::Environment& environment_;
  std::map<std::string, const job::Job*> by_queue_;
  std::set<std::string> told_of_;
};

}  // namespace

void with_events(const run::Environment& environment, const std::function<void()>& work) {
  if (environment.catalog.handlers.empty()) return work();
  const std::vector<const job::Job*> handlers = environment.store.get(unattended_handlers, environment.catalog);
  if (handlers.empty()) return work();
  run::Courier courier(environment, handlers);
  work();
  if (environment.hand_back.stop_requested()) return;
  try {
    // What a killed process had claimed.
    store::reclaim(environment.store);
    courier.hasten();
    Followers followers(environment);
    while (!environment.hand_back.stop_requested() && followers.run_round(courier.await_triggers())) {
    }
    for (const job::Job* handler : handlers) {
      if (const job::Notification* notification = job::notification_of(environment.catalog, handler->name))
        run::raise_alerts(environment, *notification);
    }
    courier.await_all();
  } catch (const Error& error) {
    log::write(log::Level::error, run::presentable(fmt::format("events are left for the next run: {}", error.what())));
  }
}

}  // namespace sluice::ops
