#include <algorithm>

#include "base/text.h"
#include "cli/command.h"
#include "cli/fleet_tables.h"
#include "cli/housekeeping.h"
#include "cli/output.h"
#include "cli/run_report.h"
#include "ops/health.h"
#include "ops/json_reports.h"

namespace sluice::cli {
namespace {

std::vector<std::string> job_row(const ops::JobStatus& job) {
  std::vector<std::string> baselines;
  baselines.reserve(job.baselines.size());
  for (const store::BaselineRecord& baseline : job.baselines)
    baselines.push_back(fmt::format("{} {}", baseline.load, with_commas(baseline.records)));
  std::vector<std::string> next;
  if (job.waiting_triggers > 0) next.push_back(with_commas(job.waiting_triggers) + " queued");
  if (job.next_tick) next.push_back(short_time(*job.next_tick));
  const auto& last = job.last_run;
  return {job.name, job.paused && job.state != "paused" ? job.state + ", paused" : job.state,
          last ? fmt::format("{}, {}, {}", last->id, name_of(last->status), short_time(last->started)) : "-",
          next.empty() ? "-" : join(next), join(baselines)};
}

/// Adds a job's row, and those of its descendants as a tree. `stem` is what its children's names start with.
void add_tree(const std::vector<ops::JobStatus>& jobs, const ops::JobStatus& job, const std::string& branch,
              const std::string& stem, Table& table) {
  std::vector<std::string>& row = table.emplace_back(job_row(job));
  row[0].insert(0, branch);
  const bool is_in_family = !job.parent.empty() || !job.children.empty();
  if (is_in_family && std::ranges::count(job.held_at, job.name) != 0) row[1] += ", tripped";
  for (const std::string& name : job.children) {
    const bool is_last = name == job.children.back();
    add_tree(jobs, *std::ranges::find(jobs, name, &ops::JobStatus::name), stem + (is_last ? "└ " : "├ "),
             stem + (is_last ? "  " : "│ "), table);
  }
}

/// The run at the head of a family speaks for its children's, while it is held.
bool heads_hold(const std::vector<ops::JobStatus>& jobs, const store::RunRecord& held) {
  return held.head_run == 0 || std::ranges::none_of(jobs, [&](const ops::JobStatus& job) {
           return job.held_run && job.held_run->id == held.head_run;
         });
}

std::string describe_jobs(const std::vector<ops::JobStatus>& jobs) {
  Table table{{"JOB", "STATE", "LAST RUN", "NEXT", "BASELINES"}};
  std::string details;
  std::map<std::string, std::vector<std::string>> jobs_by_note;
  for (const ops::JobStatus& job : jobs) {
    if (job.parent.empty()) add_tree(jobs, job, "", "", table);
    if (job.held_run && heads_hold(jobs, *job.held_run))
      details += fmt::format("\n{} is held by run {}:\n{}", job.name, job.held_run->id, describe_hold(*job.held_run));
    if (job.state == "failed" && job.last_run && !job.last_run->error.empty())
      details += fmt::format("\n{} failed: {}\n", job.name, job.last_run->error);
    if (!job.note.empty()) jobs_by_note[job.note].push_back(job.name);
  }
  for (const auto& [note, names] : jobs_by_note)
    details += fmt::format("\n{}: {}.\n", printable(join(names), 300), note);
  return aligned(table) + details;
}

/// Only those that need attention.
std::string describe_handlers(const std::vector<ops::HandlerStatus>& handlers) {
  std::string text;
  for (const ops::HandlerStatus& handler : handlers) {
    if (handler.note.empty()) continue;
    const std::string events =
        handler.dead > 0 ? counted(handler.dead, "dead event") : counted(handler.waiting, "waiting event");
    text += fmt::format("\nHandler {} has {}: {}\n", printable(handler.name), events, handler.note);
    if (handler.state == "dead") text += fmt::format("  sluice queue retry {}  tries again\n", handler.name);
  }
  return text;
}

/// Only those that are red, or whose messages are held up.
std::string describe_subscribers(std::vector<ops::AgentStatus> agents) {
  std::erase_if(agents, [](const ops::AgentStatus& agent) {
    const bool is_held_up = agent.light.colour == ops::Light::Colour::yellow && agent.backlog.queued != 0;
    return !agent.has_queue || (!agent.light.is_red() && !is_held_up);
  });
  return agents.empty() ? "" : "\n" + describe_agents(agents);
}

/// A hold waits for a decision, and must not hide what is broken.
Exit exit_for_concerns(const std::vector<ops::Concern>& concerns) {
  const auto count = [&](const char* code) { return std::ranges::count(concerns, code, &ops::Concern::code); };
  if (std::ssize(concerns) > count("held") + count("partial")) return Exit::failed;
  if (count("held") > 0) return Exit::held;
  return concerns.empty() ? Exit::done : Exit::partial;
}

Exit check_status(Invocation& invocation) {
  const job::Catalog& catalog = invocation.catalog();
  const std::vector<ops::Concern> concerns = ops::find_concerns(invocation.store(), catalog);
  if (invocation.json()) {
    print(ops::concerns_json(concerns));
  } else {
    if (concerns.empty()) print("ok\n");
    for (const auto& [code, subject, message] : concerns)
      print(printable(fmt::format("{}{}: {}", code, subject.empty() ? "" : " " + subject, message)) + "\n");
  }
  return exit_for_concerns(concerns);
}

Exit show_status(Invocation& invocation) {
  if (invocation.has("check")) return check_status(invocation);
  const job::Catalog& catalog = invocation.catalog();
  const ops::Status status = ops::read_status(invocation.store(), catalog);
  if (invocation.json()) return print(ops::status_json(status, catalog));

  if (status.fleet.migrating) print("The store is being migrated, and no run starts until that is done.\n\n");
  print(describe_jobs(status.jobs));
  print(describe_housekeeping(status));
  if (!status.queues.empty()) print("\n" + describe_queues(status.queues));
  print(describe_handlers(status.handlers));
  print(describe_subscribers(status.agents));
  if (!status.workers.empty()) print("\n" + describe_workers(status));
  if (const auto configs = ops::live_configs(status); !configs.empty() && !configs.contains(catalog.hash))
    print(fmt::format("\nNo live worker has the config that was read here, {}.\n", job::config_label(catalog.hash)));
  return Exit::done;
}

}  // namespace

Command status_command() {
  return {"status",
          {},
          "Show the jobs, queues and workers, and any held job or subscriber in trouble",
          {{"check", "", "List only what is wrong, and exit non-zero if anything is"}},
          show_status};
}

}  // namespace sluice::cli
