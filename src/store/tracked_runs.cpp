#include <set>

#include "store/runs.h"
#include "store/statements.h"

namespace sluice::store {

void track_run(const Fenced& transaction, const RunRecord& run, bool open) {
  sql::Connection& connection = transaction.connection();
  if (open) {
    replace_row(connection, "sluice_open_runs", "run, job, token", {run.id, run.job, transaction.token()});
  } else {
    connection.execute("DELETE FROM sluice_open_runs WHERE run = ?", {run.id});
  }
  // A run that ends last has the last word, as it may have done the tasks of a newer one that failed.
  const sql::Param nothing = sql::Param::blob("");
  upsert(connection, "sluice_jobs",
         "name, held_run, open_run, last_run, definition, source_columns, left_out, checkpoint",
         {run.job, 0, 0, run.id, 0, nothing, nothing, nothing},
         open ? fmt::format("last_run = {}(last_run, ?)", greatest_sql(connection)) : "last_run = ?", {run.id});
}

std::vector<std::string> jobs_with_tracked_runs(sql::Connection& connection) {
  std::set<std::string> jobs;
  for_each_row(connection,
               fmt::format("SELECT {}, job FROM sluice_open_runs JOIN sluice_leases USING (token)",
                           LeaseHolder::columns(connection)),
               {}, [&](Cursor& row) {
                 if (LeaseHolder::read(row).is_live()) jobs.insert(row.text());
               });
  return {jobs.begin(), jobs.end()};
}

void fail_tracked_runs(sql::Connection& transaction, int64_t token) {
  constexpr std::string_view reason = "its process went silent before it had finished";
  for (const int64_t id :
       select_numbers(transaction, "SELECT run FROM sluice_open_runs WHERE token = ? ORDER BY run", {token})) {
    // Of the processes that try this at once, only one finds the row.
    if (transaction.execute("DELETE FROM sluice_open_runs WHERE run = ? AND token = ?", {id, token}) == 0) continue;
    std::optional<RunRecord> run = find_run(transaction, id);
    if (!run || run->status != Status::running) continue;
    run->status = Status::failed;
    run->error = reason;
    run->finished = read_clock(transaction);
    for (LoadRecord& load : run->loads) {
      if (load.status != Status::running) continue;
      load.status = Status::failed;
      load.error = reason;
    }
    save_unleased_run(transaction, *run);
  }
}

}  // namespace sluice::store
