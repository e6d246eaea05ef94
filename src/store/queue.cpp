#include "store/queue.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "store/claim_rows.h"
#include "store/inbox.h"
#include "store/returned_tasks.h"
#include "store/task_pack.h"

namespace sluice::store {
namespace {

std::vector<Task> running_tasks(sql::Connection& connection, const std::string& queue) {
  std::vector<Task> tasks;
  for (Claim& claim : read_claims(connection, queue)) std::ranges::move(claim.tasks, std::back_inserter(tasks));
  std::ranges::sort(tasks, {}, position_of);
  return tasks;
}

std::vector<Task> waiting_tasks(sql::Connection& connection, const std::string& queue, size_t most) {
  std::vector<Task> tasks;
  for_each_row(connection, "SELECT pack FROM sluice_tasks WHERE queue = ? ORDER BY available_at, id LIMIT ?",
               {queue, most}, [&](Cursor& row) {
                 if (tasks.size() < most) std::ranges::move(read_pack(row.text(), queue), std::back_inserter(tasks));
               });
  return tasks;
}

std::vector<Task> dead_tasks(sql::Connection& connection, const std::string& queue, size_t most) {
  return select(connection,
                fmt::format("SELECT {} FROM sluice_dead_tasks WHERE queue = ? ORDER BY id LIMIT ?", dead_columns),
                {queue, most}, read_dead);
}

/// Runs "`action` FROM sluice_dead_tasks" over the tasks with these ids.
void for_dead(LockedQueue& queue, std::string_view action, const std::set<int64_t>& ids, ReadRow read = {}) {
  Bulk statement(queue.connection(),
                 {fmt::format("{} FROM sluice_dead_tasks WHERE queue = ? AND id IN (", action), "?", ", ", ")"},
                 {queue.name()}, std::move(read));
  for (const int64_t id : ids) statement.add({id});
  statement.flush();
}

/// Those of `ids` that are dead, or all that are.
std::set<int64_t> dead_ids(LockedQueue& queue, std::span<const int64_t> ids) {
  std::set<int64_t> found;
  const ReadRow note = [&](Cursor& row) { found.insert(row.integer()); };
  if (ids.empty())
    for_each_row(queue.connection(), "SELECT id FROM sluice_dead_tasks WHERE queue = ?", {queue.name()}, note);
  for_dead(queue, "SELECT id", {ids.begin(), ids.end()}, note);
  return found;
}

uint64_t purge_waiting(LockedQueue& queue, const std::set<int64_t>& ids) {
  std::vector<Position> rows;
  for (const PackInfo& pack : queue.scan()) {
    const auto next = ids.lower_bound(pack.first.id);
    if (next != ids.end() && std::cmp_less(*next - pack.first.id, pack.tasks)) rows.push_back(pack.first);
  }
  std::vector<Waiting> tasks = queue.take(rows);
  queue.release_keys(tasks);
  const uint64_t purged = std::erase_if(tasks, [&](const Waiting& waiting) { return ids.contains(waiting.task.id); });
  queue.put(tasks);
  return purged;
}

}  // namespace

std::vector<QueueStatus> list_queues(sql::Connection& connection) {
  // Each part gives a queue, whether it is paused, its waiting, delayed, running and dead tasks, and an age.
  const std::string query = fmt::format(
      "SELECT name, paused, 0, 0, 0, 0, 0 FROM sluice_queues"
      " UNION ALL SELECT queue, 0, SUM(tasks), SUM(tasks * (waits_until > {0})), 0, 0, {0} - MIN(available_at)"
      " FROM sluice_tasks GROUP BY queue"
      " UNION ALL SELECT queue, 0, 0, 0, SUM(tasks), 0, 0 FROM sluice_claims GROUP BY queue"
      " UNION ALL SELECT queue, 0, 0, 0, 0, COUNT(*), 0 FROM sluice_dead_tasks GROUP BY queue"
      " UNION ALL SELECT {2}, 0, COUNT(*), SUM(delay_seconds > 0 AND {1} > {0}), 0, 0, {0} - MIN({1})"
      " FROM sluice_inbox GROUP BY 1",
      clock_sql(connection), inbox_due_sql(connection),
      connection.dialect() == sql::Dialect::mysql ? "CAST(queue AS BINARY)" : "queue");
  std::map<std::string, QueueStatus> by_name;
  for_each_row(connection, query, {}, [&](Cursor& row) {
    const std::string name = row.text();
    QueueStatus& queue = by_name.try_emplace(name, QueueStatus{.name = name}).first->second;
    queue.paused |= row.integer() != 0;
    for (uint64_t* sum : {&queue.waiting, &queue.delayed, &queue.running, &queue.dead}) *sum += row.count();
    queue.age = std::max(queue.age, Milliseconds(row.integer()));
  });
  std::vector<QueueStatus> queues;
  queues.reserve(by_name.size());
  for (auto& entry : by_name) queues.push_back(std::move(entry.second));
  return queues;
}

uint64_t count_waiting(sql::Connection& connection, const std::string& queue) {
  return scalar(connection, "SELECT SUM(tasks) FROM sluice_tasks WHERE queue = ?", {queue});
}

std::vector<Task> list_tasks(sql::Connection& connection, const std::string& queue, TaskState state, size_t most) {
  most = std::min<size_t>(most, INT64_MAX);
  if (state == TaskState::dead) return dead_tasks(connection, queue, most);
  std::vector<Task> tasks =
      state == TaskState::running ? running_tasks(connection, queue) : waiting_tasks(connection, queue, most);
  tasks.resize(std::min(tasks.size(), most));
  return tasks;
}

uint64_t retry_dead(sql::Connection& transaction, const std::string& queue, std::span<const int64_t> ids) {
  std::optional<LockedQueue> locked = LockedQueue::find(transaction, queue);
  if (!locked) return 0;
  const std::set<int64_t> found = dead_ids(*locked, ids);
  if (found.empty()) return 0;
  // They keep their ids, so only a later time puts them behind a task of this very millisecond.
  locked->state().latest += Milliseconds(1);
  std::vector<Waiting> tasks;
  for_dead(*locked, fmt::format("SELECT {}", dead_columns), found, [&](Cursor& row) {
    Waiting& waiting = tasks.emplace_back(Waiting{.task = read_dead(row)});
    waiting.task.attempts = 0;
    locked->schedule(waiting, locked->now());
  });
  for_dead(*locked, "DELETE", found);
  put_back(*locked, std::move(tasks));
  locked->save();
  return found.size();
}

uint64_t purge_tasks(sql::Connection& transaction, const std::string& queue, TaskState state,
                     std::span<const int64_t> ids) {
  if (state == TaskState::running) fail<UsageError>("running tasks cannot be purged. Cancel their job first.");
  std::optional<LockedQueue> locked = LockedQueue::find(transaction, queue);
  if (!locked) return 0;
  if (state == TaskState::dead) {
    const std::set<int64_t> found = dead_ids(*locked, ids);
    for_dead(*locked, "DELETE", found);
    return found.size();
  }
  const uint64_t purged = ids.empty() ? locked->clear() : purge_waiting(*locked, {ids.begin(), ids.end()});
  locked->save();
  return purged;
}

void pause_queue(sql::Connection& transaction, const std::string& queue, bool paused) {
  LockedQueue locked = LockedQueue::open(transaction, queue);
  locked.state().paused = paused;
  locked.save();
}

bool is_mentioned(sql::Connection& transaction, const std::string& queue, std::string_view text) {
  // Under the lock no task moves from where we have yet to look to where we have looked.
  if (!LockedQueue::find(transaction, queue)) return false;
  const auto any_mentions = [&](const std::vector<Task>& tasks) {
    return std::ranges::any_of(tasks, [&](const Task& task) { return task.progress.find(text) != std::string::npos; });
  };
  bool mentioned =
      any_mentions(running_tasks(transaction, queue)) ||
      scalar(transaction, "SELECT 1 FROM sluice_dead_tasks WHERE queue = ? AND INSTR(progress, ?) > 0 LIMIT 1",
             {queue, sql::Param::blob(text)}) != 0;
  for_each_row(transaction, "SELECT pack FROM sluice_tasks WHERE queue = ? AND has_progress = 1", {queue},
               [&](Cursor& row) { mentioned = mentioned || any_mentions(read_pack(row.text(), queue)); });
  return mentioned;
}

}  // namespace sluice::store
