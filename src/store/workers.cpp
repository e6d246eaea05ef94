#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "store/fleet.h"
#include "store/statements.h"

namespace sluice::store {
namespace {

constexpr std::string_view worker_columns =
    "id, host, scope, pid, version, role, pools, threads, config, lease, state, busy, problem, warning, started_at";
constexpr std::string_view definition_columns = "job, hash, pool, schedule, number";

Definition read_definition(Cursor& row) { return {row.text(), row.integer(), row.text(), row.text(), row.integer()}; }

WorkerRecord read_worker(Cursor& row) {
  const auto small = [&] { return static_cast<int>(row.integer()); };
  return {row.text(),
          {row.text(), row.text(), row.integer()},
          row.text(),
          row.text(),
          row.list(),
          small(),
          row.integer(),
          Milliseconds(row.integer()),
          {row.text(), small(), row.text(), row.text()},
          row.instant(),
          Milliseconds(row.integer()),
          row.integer() != 0};
}

/// The caller has locked the revision, so definitions are numbered in the order of their commits.
void add_config(sql::Connection& transaction, int64_t config, std::span<const Definition> definitions) {
  if (scalar(transaction, "SELECT 1 FROM sluice_configs WHERE config = ? LIMIT 1", {config}) != 0) return;
  const auto identity = [](const Definition& of) { return std::tuple{of.job, of.hash, of.pool, of.schedule}; };
  std::map<decltype(identity({})), int64_t> numbers;
  for_each_row(transaction, fmt::format("SELECT {} FROM sluice_definitions", definition_columns), {}, [&](Cursor& row) {
    const Definition known = read_definition(row);
    numbers.emplace(identity(known), known.number);
  });
  Bulk members(transaction, Bulk::insert("sluice_configs", "config, definition"));
  for (const Definition& definition : definitions) {
    int64_t& number = numbers[identity(definition)];
    if (number == 0) {
      transaction.execute("INSERT INTO sluice_definitions (job, hash, pool, schedule) VALUES (?, ?, ?, ?)",
                          {definition.job, definition.hash, definition.pool, definition.schedule});
      number = transaction.last_insert_id();
    }
    members.add({config, number});
  }
  members.flush();
}

}  // namespace

void register_worker(sql::Connection& transaction, const WorkerRecord& worker,
                     std::span<const Definition> definitions) {
  const int64_t time = stored(read_clock(transaction));
  const std::string pools = pack(worker.pools);
  const std::vector<sql::Param> known{
      worker.id,           worker.process.host,     worker.process.scope,  worker.process.pid,    worker.release,
      worker.role,         sql::Param::blob(pools), worker.threads,        worker.config,         worker.lease.count(),
      worker.report.state, worker.report.busy,      worker.report.problem, worker.report.warning, time};
  std::vector<sql::Param> all = known;
  all.insert(all.end(), {time, false});
  upsert(transaction, "sluice_workers", fmt::format("{}, heard_at, told_to_drain", worker_columns), all,
         "id = ?, host = ?, scope = ?, pid = ?, version = ?, role = ?, pools = ?, threads = ?, config = ?, lease = ?,"
         " state = ?, busy = ?, problem = ?, warning = ?, heard_at = ?",
         known);
  raise_revision(transaction);
  raise_counter(transaction, "enlisted");
  add_config(transaction, worker.config, definitions);
}

bool beat(sql::Connection& transaction, const std::string& worker, const WorkerReport& report) {
  const std::string clock = clock_sql(transaction);
  const std::string update = fmt::format(
      "UPDATE sluice_workers SET state = ?, busy = ?, problem = ?, warning = ?, heard_at = {} WHERE id = ?", clock);
  const std::vector<sql::Param> values{report.state, report.busy, report.problem, report.warning, worker};
  if (transaction.execute(fmt::format("{} AND heard_at + lease > {}", update, clock), values) != 0) return true;
  if (transaction.execute(update, values) == 0) return false;
  // The others may have counted it out while it was silent.
  raise_revision(transaction);
  return true;
}

void remove_worker(sql::Connection& transaction, const std::string& worker) {
  if (transaction.execute("DELETE FROM sluice_workers WHERE id = ?", {worker}) != 0) raise_revision(transaction);
}

void forget_workers(const Fenced& transaction, Milliseconds silent_for) {
  sql::Connection& connection = transaction.connection();
  const std::string is_silent = fmt::format("heard_at + ? <= {}", clock_sql(connection));
  uint64_t forgotten = 0;
  // One at a time, because a scan would wait for the row of a worker that froze in its heartbeat.
  for (const std::string& id :
       select_texts(connection, "SELECT id FROM sluice_workers WHERE " + is_silent, {silent_for.count()})) {
    forgotten +=
        connection.execute("DELETE FROM sluice_workers WHERE id = ? AND " + is_silent, {id, silent_for.count()});
  }
  if (forgotten != 0) raise_revision(connection);
}

bool tell_to_drain(sql::Connection& transaction, const std::string& worker, bool drain) {
  if (transaction.execute("UPDATE sluice_workers SET told_to_drain = ? WHERE id = ?", {drain, worker}) == 0)
    return false;
  raise_revision(transaction);
  return true;
}

std::vector<WorkerRecord> list_workers(sql::Connection& connection) {
  return select(connection,
                fmt::format("SELECT {}, {} - heard_at, told_to_drain FROM sluice_workers ORDER BY started_at, id",
                            worker_columns, clock_sql(connection)),
                {}, read_worker);
}

FleetPulse read_pulse(sql::Connection& connection) {
  FleetPulse pulse;
  const std::string query = fmt::format(
      "SELECT {0}, {1} - heard_at, told_to_drain,"
      " EXISTS (SELECT 1 FROM sluice_schedule_marks),"
      " EXISTS (SELECT 1 FROM sluice_queues AS queues WHERE SUBSTR(queues.name, 1, 1) = '@' AND head_at <= {1})"
      " FROM sluice_counters LEFT JOIN sluice_workers ON 1 = 1 WHERE name = 'enlisted'",
      worker_columns, clock_sql(connection));
  for_each_row(connection, query, {}, [&](Cursor& row) {
    if (WorkerRecord worker = read_worker(row); !worker.id.empty()) pulse.workers.push_back(std::move(worker));
    pulse.has_schedules = row.integer() != 0;
    pulse.has_triggers = row.integer() != 0;
  });
  return pulse;
}

std::vector<WorkerRecord> disband_fleet(sql::Connection& transaction) {
  std::vector<WorkerRecord> workers = list_workers(transaction);
  if (const auto live = std::ranges::find_if(workers, &WorkerRecord::is_live); live != workers.end())
    fail("worker {} is live, so the fleet has not gone. Stop it first.", live->id);
  for (const WorkerRecord& worker : workers) remove_worker(transaction, worker.id);
  transaction.execute("DELETE FROM sluice_counters WHERE name = 'enlisted'");
  return workers;
}

std::vector<Definition> definitions_of(sql::Connection& connection, int64_t config) {
  return select(connection,
                fmt::format("SELECT {} FROM sluice_configs JOIN sluice_definitions ON number = definition"
                            " WHERE config = ? ORDER BY job",
                            definition_columns),
                {config}, read_definition);
}

std::vector<Definition> newest_definitions(sql::Connection& connection, std::span<const WorkerRecord> workers) {
  std::set<int64_t> configs;
  std::map<std::string, Definition> by_job;
  for (const WorkerRecord& worker : workers) {
    if (!worker.is_live() || !configs.insert(worker.config).second) continue;
    for (Definition& definition : definitions_of(connection, worker.config)) {
      Definition& newest = by_job[definition.job];
      if (definition.number > newest.number) newest = std::move(definition);
    }
  }
  std::vector<Definition> newest;
  newest.reserve(by_job.size());
  for (auto& entry : by_job) newest.push_back(std::move(entry.second));
  return newest;
}

}  // namespace sluice::store
