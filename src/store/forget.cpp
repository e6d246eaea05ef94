#include "store/forget.h"

#include <algorithm>
#include <array>

#include "store/events.h"
#include "store/fleet.h"
#include "store/holders.h"
#include "store/locked_queue.h"
#include "store/message_queues.h"
#include "store/needed_runs.h"
#include "store/statements.h"
#include "store/triggers.h"
#include "store/trim.h"

namespace sluice::store {
namespace {

struct JobTable {
  std::string_view name;
  std::string_view job_column;
  /// What a row is to a person, and which rows count as one. Empty for those that go without saying.
  std::string_view noun;
  std::string_view counts = "1 = 1";
};

constexpr std::array job_tables{
    JobTable{"sluice_jobs", "name", "hold", "held_run <> 0"},
    JobTable{"sluice_baselines", "job", "baseline"},
    JobTable{"sluice_cursors", "job", "cursor", "piece = 0"},
    JobTable{"sluice_files", "job", "file record", "LENGTH(path) > 0"},
    JobTable{"sluice_runs", "job", "run"},
    JobTable{"sluice_log", "job", "log line"},
    JobTable{"sluice_requests", "job", "request key"},
    JobTable{"sluice_job_controls", "job", "control"},
    JobTable{"sluice_schedule_marks", "job", "schedule mark"},
    JobTable{"sluice_known_objects", "job", "known object"},
    JobTable{"sluice_job_totals", "job", ""},
};

std::set<std::string> names_with_state(sql::Connection& connection) {
  std::set<std::string> names;
  for (const JobTable& table : job_tables)
    std::ranges::move(names_in(connection, table.name, table.job_column), std::inserter(names, names.end()));
  for (const std::string& queue : names_in(connection, "sluice_agents", "name")) {
    if (queue.starts_with(job_queue_mark)) names.insert(queue.substr(job_queue_mark.size()));
  }
  names.erase("");
  return names;
}

std::string message_queue(const std::string& job) { return std::string(job_queue_mark) + job; }

std::string own_queue(const std::string& job) { return is_handler(job) ? job : trigger_queue(job); }

std::set<std::string> names_and_queues(sql::Connection& connection) {
  std::set<std::string> known = names_with_state(connection);
  std::ranges::move(names_in(connection, "sluice_queues", "name"), std::inserter(known, known.end()));
  return known;
}

std::vector<std::string> with_handlers(const std::string& job, const std::set<std::string>& known) {
  std::vector<std::string> names{job};
  const std::string prefix = handler_name(job, "");
  for (auto name = known.lower_bound(prefix); name != known.end() && name->starts_with(prefix); ++name)
    names.push_back(*name);
  return names;
}

Tally tally_of(sql::Connection& connection, const std::string& job, const std::set<std::string>& known) {
  Tally tally;
  for (const std::string& name : with_handlers(job, known)) {
    for (const JobTable& table : job_tables) {
      if (table.noun.empty()) continue;
      tally[std::string(table.noun)] +=
          scalar(connection,
                 fmt::format("SELECT COUNT(*) FROM {} WHERE {} = ? AND {}", table.name, table.job_column, table.counts),
                 {name});
    }
    const std::string queue = own_queue(name);
    tally[is_handler(name) ? "undelivered event" : "waiting trigger"] +=
        count_waiting(connection, queue) +
        scalar(connection, "SELECT COUNT(*) FROM sluice_dead_tasks WHERE queue = ?", {queue});
  }
  tally["undelivered message"] = count_message_queue(connection, message_queue(job));
  std::erase_if(tally, [](const auto& entry) { return entry.second == 0; });
  return tally;
}

/// All but what a hold or an unfinished load needs, so that the job stays whole until the last transaction.
void erase_history(Sweeper& sweeper, const std::string& job) {
  const auto in_pages = [&](std::span<const int64_t> ids, size_t page, const auto& erase) {
    for (; !ids.empty(); ids = ids.subspan(std::min(page, ids.size()))) {
      sweeper.write([&](const Fenced& transaction) { erase(transaction, ids.first(std::min(page, ids.size()))); });
      sweeper.delete_released();
    }
  };
  std::vector<int64_t> runs = sweeper.numbers("SELECT id FROM sluice_runs WHERE job = ?", {job});
  const NeededRuns needed = sweeper.database().get(runs_referred_to);
  std::erase_if(runs, [&](int64_t run) { return needed.contains(run); });
  in_pages(runs, runs_per_transaction, [&](const Fenced& transaction, std::span<const int64_t> ids) {
    delete_runs(sweeper, transaction, job, ids);
  });
  in_pages(
      sweeper.numbers("SELECT id FROM sluice_log WHERE job = ?", {job}), rows_per_transaction,
      [](const Fenced& transaction, std::span<const int64_t> ids) { delete_by_id(transaction, "sluice_log", ids); });
}

void erase_own_queue(sql::Connection& transaction, const std::string& job) {
  std::optional<LockedQueue> queue = LockedQueue::find(transaction, own_queue(job));
  if (!queue) return;
  if (queue->state().claims != 0) fail("a run of job \"{}\" has just begun. Try again when it has ended.", job);
  queue->clear();
  transaction.execute("DELETE FROM sluice_dead_tasks WHERE queue = ?", {queue->name()});
  transaction.execute("DELETE FROM sluice_queues WHERE name = ?", {queue->name()});
}

void erase_the_rest(Sweeper& sweeper, const Fenced& transaction, const std::string& job) {
  sql::Connection& connection = transaction.connection();
  erase_own_queue(connection, job);
  erase_message_queue(connection, message_queue(job));
  connection.execute("DELETE FROM sluice_agent_log WHERE agent = ?", {message_queue(job)});
  for (const BaselineRecord& baseline : baselines_of_job(connection, job)) {
    for (const std::string& holder : holders_of(baseline)) sweeper.release_all(transaction, holder);
  }
  sweeper.release_all(transaction, draft_holder(job_lease_name(job)));
  const std::vector<int64_t> runs = select_numbers(connection, "SELECT id FROM sluice_runs WHERE job = ?", {job});
  delete_runs(sweeper, transaction, job, runs);
  // Children that outlive it are on their own.
  for (const int64_t run : runs)
    connection.execute("UPDATE sluice_runs SET head_run = 0, root = '' WHERE head_run = ?", {run});
  connection.execute("DELETE FROM sluice_triggers WHERE run = 0 AND job = ?", {job});
  connection.execute("DELETE FROM sluice_alerts WHERE job = ?", {job});
  for (const JobTable& table : job_tables)
    connection.execute(fmt::format("DELETE FROM {} WHERE {} = ?", table.name, table.job_column), {job});
}

}  // namespace

std::set<std::string> jobs_with_state(sql::Connection& connection) {
  std::set<std::string> jobs = names_with_state(connection);
  std::erase_if(jobs, is_handler);
  return jobs;
}

std::vector<std::string> job_and_handlers(sql::Connection& connection, const std::string& job) {
  return with_handlers(job, names_and_queues(connection));
}

Tally count_state(sql::Connection& connection, const std::string& job) {
  return tally_of(connection, job, names_and_queues(connection));
}

std::map<std::string, Tally> count_states(sql::Connection& connection, const std::set<std::string>& jobs) {
  std::map<std::string, Tally> tallies;
  if (jobs.empty()) return tallies;
  const std::set<std::string> known = names_and_queues(connection);
  for (const std::string& job : jobs) tallies[job] = tally_of(connection, job, known);
  return tallies;
}

void erase_state(Lease& lease, const std::string& job, const Action& begin) {
  Sweeper sweeper(lease);
  const std::vector<std::string> names = lease.database().get(job_and_handlers, job);
  sweeper.write([&](const Fenced& transaction) { begin(transaction.connection()); });
  for (const std::string& name : names) erase_history(sweeper, name);
  sweeper.write([&](const Fenced& transaction) {
    for (const std::string& name : names) erase_the_rest(sweeper, transaction, name);
    raise_revision(transaction.connection());
  });
  sweeper.delete_released();
}

}  // namespace sluice::store
