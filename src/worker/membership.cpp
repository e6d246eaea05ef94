#include "worker/membership.h"

#include <array>
#include <utility>

#include "base/log.h"
#include "store/open.h"

namespace sluice::worker {

Membership::Membership(const Options& options, store::Database& store, Viewer& viewer, std::string worker)
    : options_(options), store_(store), viewer_(viewer), worker_(std::move(worker)) {}

void Membership::join(const job::Catalog& catalog, const store::WorkerReport& report) {
  constexpr std::array roles{"any", "follower", "leader"};
  const store::WorkerRecord record{.id = worker_,
                                   .process = ProcessId::self(),
                                   .release = options_.release,
                                   .role = roles.at(static_cast<size_t>(options_.role)),
                                   .pools = options_.pools,
                                   .threads = options_.role == Role::leader ? 0 : options_.threads,
                                   .config = catalog.hash,
                                   .lease = options_.lease,
                                   .report = report};
  std::vector<store::Definition> definitions;
  for (const job::Job* job : catalog.jobs_and_handlers()) {
    definitions.push_back(
        {job->name, job->definition, job->pool, job->enabled && job->schedule ? job->schedule->text() : ""});
  }
  store::migrate(options_.store_url);
  store_.transact([&](sql::Connection& transaction) { store::register_worker(transaction, record, definitions); });
  registered_ = catalog.hash;
}

void Membership::beat(const std::shared_ptr<const job::Catalog>& catalog, const store::WorkerReport& report) {
  bool is_known = false;
  if (registered_ == catalog->hash)
    store_.transact([&](sql::Connection& transaction) { is_known = store::beat(transaction, worker_, report); });
  if (!is_known) join(*catalog, report);
  store_.use([&](sql::Connection& connection) { viewer_.refresh(connection, catalog); });

  const std::lock_guard lock(mutex_);
  // A store that froze, or a machine that did, gives no error.
  if (since_beat_ && (is_away_ || since_beat_->elapsed() > options_.lease / 2)) since_return_.emplace();
  since_beat_.emplace();
  if (std::exchange(is_away_, false)) log::write(log::Level::info, "the store is back");
}

void Membership::leave() {
  if (registered_ == 0) return;
  try {
    store_.transact([&](sql::Connection& transaction) { store::remove_worker(transaction, worker_); });
  } catch (const Error& error) {
    log::write(log::Level::warning, fmt::format("cannot sign off: {}", error.what()));
  }
}

void Membership::note_outage(const std::string& error) {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(is_away_, true)) log::write(log::Level::warning, "waiting for the store: " + error);
}

bool Membership::is_connected() const {
  const std::lock_guard lock(mutex_);
  return !is_away_ && since_beat_ && since_beat_->elapsed() < options_.lease / 2;
}

bool Membership::may_take_over() const {
  if (!is_connected()) return false;
  const std::lock_guard lock(mutex_);
  return !since_return_ || since_return_->elapsed() > options_.lease / 4;
}

}  // namespace sluice::worker
