#include "worker/leadership.h"

#include <algorithm>

#include "base/log.h"

namespace sluice::worker {

Leadership::Leadership(const Options& options, store::Database& store, Viewer& viewer, const Membership& membership,
                       std::string worker)
    : options_(options),
      store_(store),
      viewer_(viewer),
      membership_(membership),
      worker_(std::move(worker)),
      interval_(options.lease / 15) {}

bool Leadership::is_leader() const {
  const std::lock_guard lock(mutex_);
  return lease_ && lease_->is_fresh();
}

Milliseconds Leadership::step(bool willing) {
  if (!willing) resign("it is draining");
  if (!is_leader()) resign("it could not renew its lease");
  if (willing && !lease_ && membership_.may_take_over()) stand();
  if (!lease_) return interval_;
  try {
    return lead();
  } catch (const store::LeaseLost& lost) {
    resign(lost.what());
    return interval_;
  } catch (const Error&) {
    // Its last write may or may not have been committed.
    ticker_.reset();
    throw;
  }
}

void Leadership::stand() {
  auto lease = store::Lease::try_take(store_, std::string(store::leader_lease_name), options_.lease);
  if (!lease) return;
  lease->write([&](const store::Fenced& transaction) { term_ = store::begin_term(transaction, worker_); });
  log::write(log::Level::info, fmt::format("this worker leads, in term {}", term_));
  const std::lock_guard lock(mutex_);
  lease_ = std::move(lease);
}

void Leadership::resign(std::string_view why) {
  if (!lease_) return;
  log::write(log::Level::info, fmt::format("this worker ends term {} as leader: {}", term_, why));
  ticker_.reset();
  delivery_.reset();
  std::unique_lock lock(mutex_);
  const std::unique_ptr<store::Lease> given_up = std::move(lease_);
  lock.unlock();
  herald_.reset();
}

Milliseconds Leadership::lead() {
  // Long enough for someone to see that a worker has died.
  constexpr std::chrono::minutes shown_as_silent{10};
  const auto view = viewer_.current();
  if (view->fleet.migrating) delivery_.reset();
  if (view->fleet.migrating || !membership_.is_connected()) return interval_;
  if (!delivery_ || !delivery_->has(*view->catalog)) delivery_.emplace(*lease_, options_.lease, view->catalog);
  if (!ticker_) ticker_.emplace(*lease_);
  const Instant next = ticker_->tick(*view);
  if (!herald_ || !herald_->has(*view->catalog)) herald_.emplace(store_, view->catalog, options_.lease, worker_);
  herald_->keep_watch();
  delivery_->expire_requests();
  if (since_tidying_.elapsed() > 4 * options_.lease) {
    lease_->write([&](const store::Fenced& transaction) { store::forget_workers(transaction, shown_as_silent); });
    since_tidying_ = {};
  }
  return std::clamp(next - view->now(), Milliseconds(1), interval_);
}

}  // namespace sluice::worker
