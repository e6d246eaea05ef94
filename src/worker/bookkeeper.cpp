#include "worker/bookkeeper.h"

#include <algorithm>
#include <iterator>

#include "zone/agents.h"
#include "zone/queue.h"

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
  for (const auto& [message, reason] : entry.receipt->set_aside)
    zone::set_aside(transaction, entry.agent, message, reason);
}

}  // namespace

void Bookkeeper::add(std::vector<Entry> entries) {
  if (entries.empty()) return;
  {
    const std::lock_guard lock(mutex_);
    std::ranges::move(entries, std::back_inserter(waiting_));
  }
  service_.wake();
}

Milliseconds Bookkeeper::step() {
  constexpr std::chrono::hours until_woken{1};
  {
    const std::lock_guard lock(mutex_);
    std::ranges::move(waiting_, std::back_inserter(writing_));
    waiting_.clear();
  }
  if (writing_.empty()) return until_woken;
  bool is_sqlite = false;
  try {
    lease_.write([&](const store::Fenced& fenced) {
      sql::Connection& transaction = fenced.connection();
      is_sqlite = transaction.dialect() == sql::Dialect::sqlite;
      std::vector<zone::Acknowledgement> acknowledgements;
      for (const Entry& entry : writing_) {
        write_exceptions(transaction, entry);
        if (entry.receipt) acknowledgements.push_back({entry.agent, entry.receipt->through});
      }
      if (!acknowledgements.empty()) zone::acknowledge(transaction, acknowledgements);
    });
  } catch (const store::LeaseLost&) {
    return until_woken;
  }
  mailbox_.post([written = std::exchange(writing_, {})] {
    for (const Entry& entry : written) entry.done();
  });
  // SQLite has one writer at a time and no queue for them, so the others would never find a gap.
  if (is_sqlite && since_rest_.elapsed() > Milliseconds(20)) {
    std::this_thread::sleep_for(Milliseconds(3));
    since_rest_ = {};
  }
  return until_woken;
}

}  // namespace sluice::worker
