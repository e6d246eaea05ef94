#include "store/runs.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "store/corrections.h"
#include "store/encoding.h"
#include "store/events.h"
#include "store/statements.h"

namespace sluice::store {
namespace {

constexpr std::array<std::string_view, 9> status_names{"queued", "running", "planned", "held",       "blocked",
                                                       "loaded", "partial", "failed",  "rolled_back"};

constexpr std::string_view run_columns =
    "job, nonce, command, status, started_at, finished_at, extracted, error, blocked_by, decided_by,"
    " decision_reason, definition, source_columns, left_out, checkpoint, worker, config, parameters, stages,"
    " invalid, counts, listeners, head_run, job_definition, root";
constexpr std::string_view load_columns =
    "name, status, place, definition, change_set, manifest, first_load, baseline, inserted, updated, deleted,"
    " rejected, released, in_doubt, error, arrived, spared, postponed, unapproved, facts, adopted, others,"
    " run, ordinal";
constexpr std::string_view trip_columns = "load_name, rule, actual, allowed, message, quotation, child, run, ordinal";

Status read_status(Cursor& row) {
  const std::string name = row.text();
  const auto* found = std::ranges::find(status_names, name);
  if (found == status_names.end()) fail("the store has a run with the unknown status {}", quoted_value(name));
  return static_cast<Status>(found - status_names.begin());
}

std::string encode_stages(const std::vector<StageTime>& stages) {
  Encoder encoder;
  for (const StageTime& stage : stages) encoder.text(stage.stage).number(stage.time.count());
  return encoder.take();
}

std::string encode_counts(const std::map<std::string, uint64_t>& counts) {
  Encoder encoder;
  for (const auto& [name, count] : counts) encoder.text(name).number(static_cast<int64_t>(count));
  return encoder.take();
}

std::string encode_listeners(const std::vector<Listener>& listeners) {
  Encoder encoder;
  for (const Listener& listener : listeners) encoder.text(listener.event).text(listener.queue);
  return encoder.take();
}

RunRecord read_run(Cursor& row) {
  RunRecord run{row.integer(),           row.text(),  row.text(), row.text(),    read_status(row), row.instant(),
                row.instant(),           row.count(), row.text(), row.integer(), row.text(),       row.text(),
                ExtractMemory::read(row)};
  run.worker = row.text();
  run.config = row.integer();
  const std::string subject = fmt::format("run {}", run.id);
  run.parameters = decode_parameters(row.text(), subject);
  const std::string stages = row.text();
  for (Decoder decoder(stages, subject); !decoder.at_end();) {
    run.stages.push_back({std::string(decoder.text()), Milliseconds(decoder.number())});
  }
  run.invalid = row.count();
  const std::string counts = row.text();
  for (Decoder decoder(counts, subject); !decoder.at_end();) {
    const std::string name(decoder.text());
    run.counts[name] = decoder.number();
  }
  const std::string listeners = row.text();
  for (Decoder decoder(listeners, subject); !decoder.at_end();)
    run.listeners.push_back({std::string(decoder.text()), std::string(decoder.text())});
  run.head_run = row.integer();
  run.definition = row.integer();
  run.root = row.text();
  return run;
}

LoadRecord read_load(Cursor& row) {
  return {row.text(),         read_status(row), row.text(),    row.integer(), row.integer(), row.integer(),
          row.integer() != 0, row.count(),      row.count(),   row.count(),   row.count(),   row.count(),
          row.count(),        row.count(),      row.text(),    row.integer(), row.count(),   row.count(),
          row.count(),        row.text(),       row.integer(), row.count()};
}

Trip read_trip(Cursor& row) {
  return {row.text(), row.text(), row.count(), row.count(), row.text(), row.text(), row.text()};
}

template <class Part>
void add_parts(sql::Connection& connection, std::span<RunRecord> runs, std::string_view table, std::string_view columns,
               std::vector<Part> RunRecord::* parts, Part (*read)(Cursor&)) {
  std::map<int64_t, RunRecord*> by_id;
  Bulk query(connection,
             {fmt::format("SELECT run, {} FROM {} WHERE run IN (", columns, table), "?", ", ", ") ORDER BY 1, ordinal"},
             {}, [&](Cursor& row) {
               RunRecord& run = *by_id.at(row.integer());
               (run.*parts).push_back(read(row));
             });
  for (RunRecord& run : runs) {
    by_id[run.id] = &run;
    query.add({run.id});
  }
  query.flush();
}

std::vector<RunRecord> with_parts(sql::Connection& connection, std::vector<RunRecord> runs) {
  add_parts(connection, runs, "sluice_run_loads", load_columns, &RunRecord::loads, read_load);
  add_parts(connection, runs, "sluice_trips", trip_columns, &RunRecord::trips, read_trip);
  return runs;
}

std::vector<RunRecord> select_runs(sql::Connection& connection, std::string_view filter, sql::Params params) {
  return with_parts(
      connection,
      select(connection, fmt::format("SELECT id, {} FROM sluice_runs {}", run_columns, filter), params, read_run));
}

void write_load(sql::Connection& connection, int64_t run, size_t index, const LoadRecord& load) {
  replace_row(connection, "sluice_run_loads", load_columns,
              {load.name,
               name_of(load.status),
               load.place,
               load.definition,
               load.change_set,
               load.manifest,
               load.first_load,
               load.baseline,
               load.inserted,
               load.updated,
               load.deleted,
               load.rejected,
               load.released,
               load.in_doubt,
               load.error,
               load.arrived,
               load.spared,
               load.postponed,
               load.unapproved,
               sql::Param::blob(load.facts),
               load.adopted,
               load.others,
               run,
               index});
}

// Not REPLACE, which on MySQL locks gaps in the second index and so makes runs deadlock with their neighbours.
int64_t write_run(sql::Connection& connection, const RunRecord& run, bool is_stored) {
  const std::string columns = pack(run.extract.columns);
  const std::string left_out = run.extract.pack_left_out();
  const std::string parameters = encode_parameters(run.parameters);
  const std::string stages = encode_stages(run.stages);
  const std::string counts = encode_counts(run.counts);
  const std::string listeners = encode_listeners(run.listeners);
  std::string assignments(run_columns);
  replace_all(assignments, ",", " = ?,");
  const std::vector<sql::Param> values{run.job,
                                       run.nonce,
                                       run.command,
                                       name_of(run.status),
                                       stored(run.started),
                                       stored(run.finished),
                                       run.extracted,
                                       run.error,
                                       run.blocked_by,
                                       run.decided_by,
                                       run.decision_reason,
                                       run.extract.definition,
                                       sql::Param::blob(columns),
                                       sql::Param::blob(left_out),
                                       sql::Param::blob(run.extract.checkpoint),
                                       run.worker,
                                       run.config,
                                       sql::Param::blob(parameters),
                                       sql::Param::blob(stages),
                                       run.invalid,
                                       sql::Param::blob(counts),
                                       sql::Param::blob(listeners),
                                       run.head_run,
                                       run.definition,
                                       run.root,
                                       run.id == 0 ? sql::Param(nullptr) : sql::Param(run.id)};
  connection.execute(
      is_stored ? fmt::format("UPDATE sluice_runs SET {} = ? WHERE id = ?", assignments)
                : fmt::format("INSERT INTO sluice_runs ({}, id) VALUES ({})", run_columns, marks(values.size())),
      values);
  return run.id == 0 ? connection.last_insert_id() : run.id;
}

void add_to_totals(sql::Connection& connection, const RunRecord& run) {
  JobTotals added;
  for (const LoadRecord& load : run.loads) {
    // The counts of the others are of what would be sent.
    if (load.status != Status::loaded && load.status != Status::partial && load.status != Status::failed) continue;
    added.rejected += load.rejected;
    added.inserted += load.inserted;
    added.updated += load.updated;
    added.deleted += load.deleted;
  }
  const int64_t finished = is_correction(run) ? 0 : stored(run.finished);
  upsert(connection, "sluice_job_totals", "job, status, runs, inserted, updated, deleted, rejected, finished_at",
         {run.job, name_of(run.status), 1, added.inserted, added.updated, added.deleted, added.rejected, finished},
         fmt::format("runs = runs + 1, inserted = inserted + ?, updated = updated + ?, deleted = deleted + ?,"
                     " rejected = rejected + ?, finished_at = {}(finished_at, ?)",
                     greatest_sql(connection)),
         {added.inserted, added.updated, added.deleted, added.rejected, finished});
}

}  // namespace

std::string_view name_of(Status status) { return status_names.at(static_cast<size_t>(status)); }

std::string run_blob_holder(int64_t run) { return fmt::format("run {}", run); }

int64_t save_run(const Fenced& transaction, const RunRecord& run) {
  return save_unleased_run(transaction.connection(), run);
}

int64_t save_unleased_run(sql::Connection& transaction, const RunRecord& run) {
  std::optional<Status> before;
  if (run.id != 0)
    before = first_of(select(transaction, "SELECT status FROM sluice_runs WHERE id = ?", {run.id}, read_status));
  const int64_t id = write_run(transaction, run, before.has_value());
  for (size_t index = 0; index < run.loads.size(); ++index) write_load(transaction, id, index, run.loads[index]);
  for (size_t index = 0; index < run.trips.size(); ++index) {
    const Trip& trip = run.trips[index];
    replace_row(transaction, "sluice_trips", trip_columns,
                {trip.load, trip.rule, trip.actual, trip.allowed, trip.message, trip.quotation, trip.child, id, index});
  }
  if (run.status != before && run.status != Status::queued && run.status != Status::running)
    add_to_totals(transaction, run);
  if (run.status != before && !run.listeners.empty()) {
    RunRecord saved = run;
    saved.id = id;
    announce(transaction, saved, before);
  }
  return id;
}

void save_load(const Fenced& transaction, const RunRecord& run, size_t index) {
  write_load(transaction.connection(), run.id, index, run.loads.at(index));
}

std::optional<RunRecord> find_run(sql::Connection& connection, int64_t id) {
  return first_of(select_runs(connection, "WHERE id = ?", {id}));
}

std::vector<RunRecord> find_runs(sql::Connection& connection, const std::set<int64_t>& ids) {
  std::vector<RunRecord> runs;
  Bulk query(connection,
             {fmt::format("SELECT id, {} FROM sluice_runs WHERE id IN (", run_columns), "?", ", ", ") ORDER BY id"}, {},
             [&](Cursor& row) { runs.push_back(read_run(row)); });
  for (const int64_t id : ids) query.add({id});
  query.flush();
  return with_parts(connection, std::move(runs));
}

std::vector<RunRecord> list_runs(sql::Connection& connection, const std::string& job, size_t most) {
  if (job.empty()) return select_runs(connection, "ORDER BY id DESC LIMIT ?", {most});
  return select_runs(connection, "WHERE job = ? ORDER BY id DESC LIMIT ?", {job, most});
}

std::vector<RunRecord> runs_under(sql::Connection& connection, int64_t head_run) {
  return select_runs(connection, "WHERE head_run = ? ORDER BY id", {head_run});
}

std::optional<RunRecord> newest_run_with_changes(sql::Connection& connection, const std::string& job) {
  // A run gets its number when it is queued, so another may have overtaken it.
  const JobState state = find_job(connection, job);
  if (auto last = find_run(connection, state.held_run != 0 ? state.held_run : state.last_run);
      last && !last->loads.empty())
    return last;
  return first_of(select_runs(connection,
                              "WHERE job = ? AND EXISTS (SELECT 1 FROM sluice_run_loads WHERE run = sluice_runs.id)"
                              " ORDER BY id DESC LIMIT 1",
                              {job}));
}

std::vector<JobTotals> list_job_totals(sql::Connection& connection) {
  std::vector<JobTotals> jobs;
  for_each_row(connection,
               "SELECT job, status, runs, inserted, updated, deleted, rejected, finished_at FROM sluice_job_totals"
               " ORDER BY job",
               {}, [&](Cursor& row) {
                 const std::string job = row.text();
                 if (jobs.empty() || jobs.back().job != job) jobs.push_back({.job = job});
                 JobTotals& totals = jobs.back();
                 const Status status = read_status(row);
                 totals.runs[status] = row.count();
                 for (uint64_t* sum : {&totals.inserted, &totals.updated, &totals.deleted, &totals.rejected})
                   *sum += row.count();
                 if (status == Status::loaded) totals.last_success = row.instant();
               });
  return jobs;
}

}  // namespace sluice::store
