#include <algorithm>
#include <exception>

#include "store/claim_rows.h"
#include "store/returned_tasks.h"
#include "store/runs.h"
#include "store/statements.h"

namespace sluice::store {
namespace {

/// Those with claims or open runs, and those that ran out long ago. One whose row is gone has only its token.
std::vector<LeaseHolder> leases_to_judge(sql::Connection& connection) {
  constexpr Milliseconds long_ago = std::chrono::hours(1);
  return select(connection,
                fmt::format("SELECT {} FROM (SELECT token FROM sluice_claims UNION SELECT token FROM sluice_open_runs"
                            " UNION SELECT token FROM sluice_leases WHERE expires_at < {} - ?) AS tokens"
                            " LEFT JOIN sluice_leases USING (token)",
                            LeaseHolder::columns(connection), clock_sql(connection)),
                {long_ago.count()}, LeaseHolder::read);
}

std::vector<std::string> queues_claimed_by(sql::Connection& connection, int64_t token) {
  return select_texts(connection, "SELECT DISTINCT queue FROM sluice_claims WHERE token = ?", {token});
}

Reclaimed take_back(sql::Connection& transaction, const std::string& name, int64_t token) {
  LockedQueue queue = LockedQueue::open(transaction, name);
  std::vector<Waiting> returned;
  std::vector<Task> dead;
  for (Claim& claim : read_claims(transaction, name, token)) {
    if (!remove_claim(queue, claim.id, token)) continue;
    const bool is_to_blame = claim.tasks.size() == 1 || !claim.policy.may_split;
    for (Task& task : claim.tasks) {
      task.interrupted = true;
      if (is_to_blame) {
        ++task.attempts;
        task.error = "the process that was running it went silent";
      }
      if (is_to_blame && claim.policy.is_spent(task.attempts)) {
        dead.push_back(std::move(task));
      } else {
        returned.push_back({.task = std::move(task), .together = claim.policy.may_split ? 1U : 0U});
      }
    }
  }
  Reclaimed reclaimed{name, returned.size(), dead.size()};
  put_back(queue, std::move(returned));
  bury(queue, dead);
  queue.save();
  return reclaimed;
}

/// False if the lease turns out to have been renewed, or another process is ending it.
bool end_with_runs(Database& database, const LeaseHolder& holder) {
  bool ended = false;
  database.transact([&](sql::Connection& transaction) {
    ended = holder.name.empty() || end_lease(transaction, holder);
    if (ended) fail_tracked_runs(transaction, holder.token);
  });
  return ended;
}

}  // namespace

std::vector<Reclaimed> reclaim(Database& database) {
  std::vector<Reclaimed> all;
  std::exception_ptr failure;
  for (const LeaseHolder& holder : database.get(leases_to_judge)) {
    if (holder.is_live() || !end_with_runs(database, holder)) continue;
    for (const std::string& queue : database.get(queues_claimed_by, holder.token)) {
      Reclaimed more;
      try {
        database.transact([&](sql::Connection& transaction) { more = take_back(transaction, queue, holder.token); });
      } catch (const Error&) {
        // One damaged queue must not hold the others back.
        failure = std::current_exception();
        continue;
      }
      if (more.returned + more.dead == 0) continue;
      auto total = std::ranges::find(all, queue, &Reclaimed::queue);
      if (total == all.end()) total = all.insert(total, {.queue = queue});
      total->returned += more.returned;
      total->dead += more.dead;
    }
  }
  if (failure) std::rethrow_exception(failure);
  return all;
}

}  // namespace sluice::store
