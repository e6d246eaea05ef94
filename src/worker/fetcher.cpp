#include "worker/fetcher.h"

namespace sluice::worker {

Fetcher::Fetcher(store::Database& store, const zone::Config& config, Mailbox& mailbox)
    : reader_(store, config), mailbox_(mailbox) {
  constexpr size_t threads = 3;
  while (services_.size() < threads) services_.emplace_back("read a subscriber's queue", [this] { return step(); });
}

void Fetcher::add(Order order) {
  {
    const std::lock_guard lock(mutex_);
    orders_.push_back(std::move(order));
  }
  for (Service& service : services_) service.wake();
}

Milliseconds Fetcher::step() {
  std::unique_lock lock(mutex_);
  if (orders_.empty()) return std::chrono::hours(1);
  Order order = std::move(orders_.front());
  orders_.pop_front();
  lock.unlock();
  zone::Packet packet;
  std::string fault;
  try {
    packet = reader_.read(order.agent, order.limits, order.after);
  } catch (const sql::SqlError&) {
    lock.lock();
    orders_.push_back(std::move(order));
    throw;
  } catch (const std::exception& error) {
    fault = error.what();
  }
  mailbox_.post([done = order.done, packet = std::move(packet), fault]() mutable { done(std::move(packet), fault); });
  return {};
}

}  // namespace sluice::worker
