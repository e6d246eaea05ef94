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

bool triggers_a_job(const job::Job& handler) { return store::is_trigger_queue(queue_filled_by(handler)); }

std::map<std::string, const job::Job*> handlers_by_name(const std::vector<const job::Job*>& handlers) {
  std::map<std::string, const job::Job*> named;
  for (const job::Job* handler : handlers) named.emplace(handler->name, handler);
  return named;
}

}  // namespace

Courier::Courier(const Environment& environment, const std::vector<const job::Job*>& handlers)
    : environment_(environment), handlers_(handlers_by_name(handlers)), watcher_([this](const std::stop_token& stop) {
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
    if (queue.delayed == 0 || !handlers_.contains(queue.name)) continue;
    environment_.store.transact([&](sql::Connection& transaction) { store::hasten_events(transaction, queue.name); });
  }
}

std::set<std::string> Courier::await_triggers() {
  await(triggers_a_job);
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
  std::vector<const job::Job*> triggering;
  std::vector<const job::Job*> sending;
  for (const std::string& queue : environment_.store.get(store::look_for_work).ready) {
    const auto handler = handlers_.find(queue);
    if (handler == handlers_.end() || deliveries_.contains(handler->second)) continue;
    (triggers_a_job(*handler->second) ? triggering : sending).push_back(handler->second);
  }
  // These wait only for the store, where more threads would only be in each other's way.
  share_out(triggering, 1);
  // One that hangs must delay no other.
  share_out(sending, sending.size());
}

void Courier::share_out(const std::vector<const job::Job*>& handlers, size_t most_threads) {
  std::vector<std::vector<const job::Job*>> shares(std::min(handlers.size(), most_threads));
  for (size_t index = 0; index < handlers.size(); ++index) shares[index % shares.size()].push_back(handlers[index]);
  for (const std::vector<const job::Job*>& share : shares) {
    const std::shared_future<void> delivery = std::async(std::launch::async, [this, share] {
      for (const job::Job* handler : share) deliver(*handler);
    });
    for (const job::Job* handler : share) deliveries_[handler] = delivery;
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
