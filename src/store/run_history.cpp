#include "store/run_history.h"

#include "base/error.h"
#include "store/statements.h"

namespace sluice::store {
namespace {

// A child is held by its family's trips, which the run at the head has.
constexpr std::string_view tripped_sql = "EXISTS (SELECT 1 FROM sluice_trips t WHERE t.run IN (r.id, r.head_run))";

/// Any that a history need not tell apart reads as `loaded`.
Status ended_status(std::string_view name) {
  for (const Status status : {Status::held, Status::blocked, Status::failed, Status::rolled_back})
    if (name == name_of(status)) return status;
  return Status::loaded;
}

}  // namespace

RunSums& RunSums::operator+=(const RunSums& more) {
  loaded += more.loaded;
  stopped += more.stopped;
  for (const auto count : {&RunSums::runs, &RunSums::holds, &RunSums::approved, &RunSums::rolled_back,
                           &RunSums::blocked, &RunSums::failed, &RunSums::first_loads})
    this->*count += more.*count;
  return *this;
}

std::vector<QuarterHour> sum_runs(sql::Connection& connection, const std::string& job) {
  const std::string query = fmt::format(
      "SELECT r.started_at - r.started_at % 900000 AS slot, r.status, COUNT(DISTINCT r.id),"
      " COUNT(DISTINCT CASE WHEN {} THEN r.id END), COUNT(DISTINCT CASE WHEN l.first_load <> 0 THEN r.id END),"
      " COALESCE(SUM(l.inserted), 0), COALESCE(SUM(l.updated), 0), COALESCE(SUM(l.deleted), 0)"
      " FROM sluice_runs r LEFT JOIN sluice_run_loads l ON l.run = r.id"
      " WHERE r.job = ? AND r.status NOT IN ('queued', 'running') GROUP BY slot, r.status ORDER BY slot",
      tripped_sql);
  return select(connection, query, {job}, [](Cursor& row) {
    QuarterHour quarter{row.instant()};
    RunSums& sums = quarter.sums;
    const Status status = ended_status(row.text());
    const auto runs_if = [&](Status wanted) { return status == wanted ? sums.runs : 0; };
    sums.runs = row.count();
    sums.rolled_back = runs_if(Status::rolled_back);
    sums.blocked = runs_if(Status::blocked);
    sums.failed = runs_if(Status::failed);
    const uint64_t stopped = runs_if(Status::held) + sums.rolled_back;
    // A blocked run repeats the trips of the one that holds it.
    const uint64_t tripped = row.count();
    sums.approved = stopped + sums.blocked == 0 ? tripped : 0;
    sums.holds = stopped + sums.approved;
    sums.first_loads = row.count();
    (stopped == 0 ? sums.loaded : sums.stopped) = {row.count(), row.count(), row.count()};
    return quarter;
  });
}

std::vector<PastLoad> past_loads(sql::Connection& connection, const std::string& job, const std::string& load,
                                 Instant since) {
  // Runs are indexed by number, so the last one before `since` bounds what is read.
  const std::string query = fmt::format(
      "SELECT r.id, r.started_at, r.command, r.status, {},"
      " EXISTS (SELECT 1 FROM sluice_trips t WHERE t.run = r.id AND t.load_name = l.name AND t.child = ''),"
      " l.baseline, l.facts"
      " FROM sluice_runs r JOIN sluice_run_loads l ON l.run = r.id"
      " WHERE r.job = ? AND l.name = ? AND r.status <> 'running' AND r.id > COALESCE("
      "(SELECT id FROM sluice_runs WHERE job = ? AND started_at < ? ORDER BY id DESC LIMIT 1), 0) ORDER BY r.id",
      tripped_sql);
  return select(connection, query, {job, load, job, stored(since)}, [](Cursor& row) {
    return PastLoad{row.integer(),      row.instant(),      row.text(),  ended_status(row.text()),
                    row.integer() != 0, row.integer() != 0, row.count(), row.text()};
  });
}

}  // namespace sluice::store
