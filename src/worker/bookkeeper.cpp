#include "worker/bookkeeper.h"

#include <algorithm>
#include <utility>

#include "zone/agents.h"
#include "zone/queue.h"
#include "zone/set_aside.h"

namespace sluice::worker {
namespace {

void write_exceptions(sql::Connection& transaction, const Bookkeeper::Entry& entry) {
  if (entry.blocked_on != 0) {
    // The agent may have lifted the block, by a request of its own, before this.
    const zone::AgentState state = zone::lock_agent(transaction, entry.agent);
    if (state.epoch == entry.epoch && state.acknowledged.events < entry.blocked_on)
      zone::block(transaction, entry.agent, entry.blocked_on);
  }
  if (entry.health && entry.health->empty()) zone::note_contact(transaction, entry.agent);
  if (entry.health && !entry.health->empty()) zone::note_failure(transaction, entry.agent, *entry.health);
  if (!entry.receipt) return;
  for (const auto& [message, reason] : entry.receipt->set_aside) {
    if (entry.before_setting_aside) entry.before_setting_aside(transaction, message, reason);
    zone::set_aside(transaction, entry.agent, message, reason);
  }
}

bool only_acknowledges(const Bookkeeper::Entry& entry) {
  return entry.receipt && entry.receipt->set_aside.empty() && !entry.health && entry.blocked_on == 0;
}

}  // namespace

Bookkeeper::Bookkeeper(store::Lease& lease, Mailbox& mailbox)
    : lease_(lease),
      mailbox_(mailbox),
      is_sqlite_(lease.database().get([](sql::Connection& store) { return store.dialect() == sql::Dialect::sqlite; })) {
}

void Bookkeeper::take(std::vector<Entry> entries) {
  is_idle_ = false;
  {
    const std::lock_guard lock(mutex_);
    waiting_ = std::move(entries);
  }
  service_.wake();
}

void Bookkeeper::write() {
  std::vector<zone::Acknowledgement> acknowledgements;
  for (const Entry& entry : writing_) {
    if (entry.receipt) acknowledgements.push_back({entry.agent, entry.receipt->through});
  }
  try {
    if (std::ranges::all_of(writing_, only_acknowledges) && zone::acknowledge_alone(lease_, acknowledgements)) return;
  } catch (const sql::SqlError& error) {
    // A transaction gets past a deadlock.
    if (error.cause() != sql::SqlError::Cause::conflict) throw;
  }
  lease_.write([&](const store::Fenced& fenced) {
    for (const Entry& entry : writing_) write_exceptions(fenced.connection(), entry);
    zone::acknowledge(fenced.connection(), acknowledgements);
  });
}

Milliseconds Bookkeeper::step() {
  constexpr std::chrono::hours until_woken{1};
  if (writing_.empty()) {
    const std::lock_guard lock(mutex_);
    writing_.swap(waiting_);
  }
  if (writing_.empty()) return until_woken;
  const auto start = std::chrono::steady_clock::now();
  try {
    write();
  } catch (const store::LeaseLost&) {
    return until_woken;
  }
  mailbox_.post([this, written = std::exchange(writing_, {}), took = std::chrono::steady_clock::now() - start] {
    is_idle_ = true;
    commit_time_ += (took - commit_time_) / 4;
    for (const Entry& entry : written) entry.done();
  });
  // SQLite has one writer at a time and no queue for them, so the others would never find a gap.
  if (is_sqlite_ && since_rest_.elapsed() > Milliseconds(20)) {
    std::this_thread::sleep_for(Milliseconds(3));
    since_rest_ = {};
  }
  return until_woken;
}

}  // namespace sluice::worker
