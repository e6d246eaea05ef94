#include "store/trim.h"

#include <algorithm>
#include <optional>

#include "store/dropped.h"
#include "store/locked_queue.h"
#include "store/needed_runs.h"
#include "store/statements.h"
#include "store/triggers.h"

namespace sluice::store {
namespace {

constexpr std::string_view run_has_ended = "status NOT IN ('queued', 'running', 'held')";

/// A table with an index on `job, id`, whose ids rise roughly with time.
struct Chronicle {
  std::string_view table;
  std::string_view time;
  /// The column of the run that a row belongs to, and which of those are spared.
  std::string_view run = "0";
  std::function<NeededRuns(sql::Connection&)> spared;
  std::string condition = "1 = 1";
  size_t page = rows_per_transaction;
};

struct AgedRow {
  int64_t id = 0;
  Instant at;
  int64_t run = 0;
};

std::vector<AgedRow> read_aged_rows(sql::Connection& connection, const Chronicle& rows, const std::string& job,
                                    int64_t after) {
  return select(connection,
                fmt::format("SELECT id, {}, {} FROM {} WHERE job = ? AND id > ? AND {} ORDER BY id LIMIT ?", rows.time,
                            rows.run, rows.table, rows.condition),
                {job, after, rows.page},
                [](Cursor& row) { return AgedRow{row.integer(), row.instant(), row.integer()}; });
}

/// The highest id of those that the job has too many, or 0.
int64_t last_surplus(sql::Connection& connection, std::string_view table, const std::string& job, uint64_t most) {
  if (most == 0) return 0;
  return scalar(connection, fmt::format("SELECT id FROM {} WHERE job = ? ORDER BY id DESC LIMIT 1 OFFSET ?", table),
                {job, most});
}

using RemoveRows = std::function<void(const std::string& job, std::span<const int64_t> ids)>;

/// Goes through each job's rows from the oldest, a page at a time, until a page has none that is past the bound.
void remove_old_rows(Database& database, const Chronicle& rows, const Bound& bound, const RemoveRows& remove) {
  std::optional<NeededRuns> spared;
  for (const std::string& job : database.get(names_in, rows.table, std::string_view("job"))) {
    const int64_t surplus = database.get(last_surplus, rows.table, job, bound.most);
    for (int64_t after = 0;;) {
      std::vector<AgedRow> page = database.get(read_aged_rows, rows, job, after);
      if (!page.empty()) after = page.back().id;
      std::erase_if(page, [&](const AgedRow& row) { return row.at > bound.through && row.id > surplus; });
      if (page.empty()) break;
      if (!spared) spared = rows.spared == nullptr ? NeededRuns() : database.get(rows.spared);
      std::vector<int64_t> ids;
      for (const AgedRow& row : page) {
        if (!spared->contains(row.run)) ids.push_back(row.id);
      }
      if (!ids.empty()) remove(job, ids);
    }
  }
}

void trim_chronicle(Sweeper& sweeper, const Chronicle& rows, const Bound& bound, const std::string& noun) {
  remove_old_rows(sweeper.database(), rows, bound, [&](const std::string&, std::span<const int64_t> ids) {
    sweeper.write([&](const Fenced& transaction) { delete_by_id(transaction, rows.table, ids); });
    sweeper.count(noun, ids.size());
  });
}

}  // namespace

void delete_by_id(const Fenced& transaction, std::string_view table, std::span<const int64_t> ids) {
  Bulk statement(transaction.connection(), {fmt::format("DELETE FROM {} WHERE id IN (", table), "?", ", ", ")"});
  for (const int64_t id : ids) statement.add({id});
  statement.flush();
}

void delete_runs(Sweeper& sweeper, const Fenced& transaction, const std::string& job, std::span<const int64_t> runs) {
  sql::Connection& connection = transaction.connection();
  // Whoever has found a slot under this lock will also find its trigger.
  LockedQueue::find(connection, trigger_queue(job));
  int64_t newest_trigger = 0;
  // One at a time, because MySQL may scan for a list, and would then wait for the rows of live runs.
  for (const int64_t run : runs) {
    sweeper.release_all(transaction, run_blob_holder(run));
    for (const int64_t trigger : select_numbers(connection, "SELECT id FROM sluice_triggers WHERE run = ?", {run})) {
      connection.execute("DELETE FROM sluice_slots WHERE trigger_id = ?", {trigger});
      connection.execute("DELETE FROM sluice_triggers WHERE id = ?", {trigger});
      newest_trigger = std::max(newest_trigger, trigger);
    }
    connection.execute("DELETE FROM sluice_run_loads WHERE run = ?", {run});
    connection.execute("DELETE FROM sluice_trips WHERE run = ?", {run});
    connection.execute("DELETE FROM sluice_runs WHERE id = ?", {run});
  }
  // An approval that was refused has neither a run nor a time, so it goes with a later trigger.
  for (const int64_t trigger :
       select_numbers(connection, "SELECT id FROM sluice_triggers WHERE run = 0 AND id < ? AND job = ? AND ended <> 0",
                      {newest_trigger, job}))
    connection.execute("DELETE FROM sluice_triggers WHERE id = ?", {trigger});
}

void drop_change_sets(Sweeper& sweeper, Instant through) {
  const std::string has_changes = fmt::format(
      "{} AND EXISTS (SELECT 1 FROM sluice_run_loads WHERE run = sluice_runs.id AND change_set > 0)", run_has_ended);
  const Chronicle runs{"sluice_runs", "finished_at", "id", runs_in_use, has_changes, runs_per_transaction};
  remove_old_rows(sweeper.database(), runs, {through}, [&](const std::string&, std::span<const int64_t> ids) {
    sweeper.write([&](const Fenced& transaction) {
      for (const int64_t run : ids) {
        sweeper.release_all(transaction, run_blob_holder(run));
        transaction.connection().execute(
            "UPDATE sluice_run_loads SET change_set = ?, arrived = CASE WHEN arrived = 0 THEN 0 ELSE ? END"
            " WHERE run = ? AND change_set > 0",
            {dropped_blob, dropped_blob, run});
      }
    });
    sweeper.count("change set", ids.size());
    sweeper.delete_released();
  });
}

void trim_runs(Sweeper& sweeper, const Bound& bound, Instant slots_through, const std::set<int64_t>& kept) {
  const std::string is_free = fmt::format(
      "{} AND (finished_at <= {} OR NOT EXISTS (SELECT 1 FROM sluice_triggers JOIN sluice_slots"
      " ON trigger_id = sluice_triggers.id WHERE run = sluice_runs.id))",
      run_has_ended, stored(slots_through));
  const auto spared = [&](sql::Connection& connection) {
    NeededRuns needed = runs_referred_to(connection);
    needed.ids.insert(kept.begin(), kept.end());
    return needed;
  };
  const Chronicle runs{"sluice_runs", "finished_at", "id", spared, is_free, runs_per_transaction};
  remove_old_rows(sweeper.database(), runs, bound, [&](const std::string& job, std::span<const int64_t> ids) {
    sweeper.write([&](const Fenced& transaction) { delete_runs(sweeper, transaction, job, ids); });
    sweeper.count("run", ids.size());
    sweeper.delete_released();
  });
}

void trim_log(Sweeper& sweeper, const Bound& bound) {
  trim_chronicle(sweeper, {"sluice_log", "at", "run", runs_in_use}, bound, "log line");
}

void trim_audit(Sweeper& sweeper, Instant through) {
  trim_chronicle(sweeper, {"sluice_audit", "at"}, {through}, "audit record");
}

void trim_hashes(Sweeper& sweeper, std::string_view table, std::string_view owner, std::string_view time,
                 Instant through, const std::string& noun) {
  const auto read_page = [&](sql::Connection& connection) {
    return select(connection,
                  fmt::format("SELECT {0}, hash FROM {1} WHERE {2} > 0 AND {2} <= ? LIMIT ?", owner, table, time),
                  {stored(through), rows_per_transaction},
                  [](Cursor& row) { return std::pair<std::string, std::string>{row.text(), row.text()}; });
  };
  const std::string remove = fmt::format("DELETE FROM {0} WHERE {1} = ? AND hash = ? AND {2} > 0", table, owner, time);
  for (auto page = sweeper.database().get(read_page); !page.empty(); page = sweeper.database().get(read_page)) {
    sweeper.write([&](const Fenced& transaction) {
      for (const auto& [name, hash] : page) transaction.connection().execute(remove, {name, sql::Param::blob(hash)});
    });
    sweeper.count(noun, page.size());
  }
}

void trim_requests(Sweeper& sweeper, Instant through) {
  trim_hashes(sweeper, "sluice_requests", "job", "at", through, "request key");
}

void trim_dead_tasks(Sweeper& sweeper, Instant through) {
  // A payload may have 1 MiB.
  constexpr size_t page = 100;
  constexpr std::string_view find = "SELECT id FROM sluice_dead_tasks WHERE queue = ? AND died_at <= ? LIMIT ?";
  const auto queues =
      sweeper.database().get(names_in, std::string_view("sluice_dead_tasks"), std::string_view("queue"));
  for (const std::string& queue : queues) {
    for (uint64_t purged = page; purged == page && !sweeper.numbers(find, {queue, stored(through), 1}).empty();) {
      sweeper.write([&](const Fenced& transaction) {
        sql::Connection& connection = transaction.connection();
        // Under the lock none of them is retried, and dies afresh.
        LockedQueue::find(connection, queue);
        const auto ids = select_numbers(connection, find, {queue, stored(through), page});
        purged = ids.empty() ? 0 : purge_tasks(connection, queue, TaskState::dead, ids);
      });
      sweeper.count("dead task", purged);
    }
  }
}

}  // namespace sluice::store
