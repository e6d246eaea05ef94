#include "run/courier.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/sleep.h"
#include "run/triggered.h"
#include "store/claims.h"
#include "store/controls.h"
#include "store/events.h"
#include "store/triggers.h"

namespace sluice::run {
namespace {

std::string queue_filled_by(const job::Job& handler) {
  return handler.loads.empty() ? "" : handler.loads.front().destination->queue();
}

}  // namespace

Courier::Courier(const Environment& environment, std::vector<const job::Job*> handlers)
    : environment_(environment), handlers_(std::move(handlers)), watcher_([this](const std::stop_token& stop) {
        while (sleep_unless_stopped(Milliseconds(250), stop)) {
          try {
            const std::lock_guard lock(mutex_);
            dispatch();
          } catch (const std::exception& error) {
            // `await` meets the same fault, if it lasts.
            log::write(log::Level::debug, error.what());
          }
        }
      }) {}

void Courier::hasten() {
  for (const store::QueueStatus& queue : environment_.store.get(store::list_queues)) {
    if (queue.delayed == 0 || std::ranges::count(handlers_, queue.name, &job::Job::name) == 0) continue;
    environment_.store.transact([&](sql::Connection& transaction) { store::hasten_events(transaction, queue.name); });
  }
}

std::set<std::string> Courier::await_triggers() {
  await([](const job::Job& handler) { return store::is_trigger_queue(queue_filled_by(handler)); });
  const std::lock_guard lock(filled_mutex_);
  return std::exchange(filled_, {});
}

void Courier::await_all() {
  await([](const job::Job&) { return true; });
}

void Courier::await(const std::function<bool(const job::Job&)>& is_awaited) {
  const std::lock_guard lock(mutex_);
  // One that is at work may already have looked at its queue for the last time, and may then fill another's.
  for (int round = 0; round < 3; ++round) {
    dispatch();
    std::erase_if(deliveries_, [&](const auto& entry) { return is_awaited(*entry.first); });
  }
}

void Courier::dispatch() {
  std::erase_if(deliveries_,
                [](const auto& entry) { return entry.second.wait_for(Milliseconds(0)) == std::future_status::ready; });
  const std::vector<std::string> ready = environment_.store.get(store::look_for_work).ready;
  for (const job::Job* handler : handlers_) {
    if (std::ranges::count(ready, handler->name) != 0 && !deliveries_.contains(handler))
      deliveries_[handler] = std::async(std::launch::async, [this, handler] { deliver(*handler); });
  }
}

void Courier::deliver(const job::Job& handler) {
  try {
    if (environment_.store.get(store::find_controls, handler.name).paused) return;
    await_migration(environment_);
    if (run_realtime(environment_, handler, {}) == Found::nothing) return;
    const std::lock_guard lock(filled_mutex_);
    filled_.insert(queue_filled_by(handler));
  } catch (const std::exception& error) {
    log::write(log::Level::error, presentable(error.what()), {.job = handler.name});
  }
}

}  // namespace sluice::run
