#include "cli/command.h"
#include "cli/output.h"
#include "ops/json_reports.h"

namespace sluice::cli {
namespace {

Exit show_log(Invocation& invocation) {
  const std::string job = invocation.text("job", invocation.argument(0));
  const store::LogFilter filter{
      .job = job.empty() ? "" : invocation.known_job(job),
      .run = invocation.number("run", 0),
      .agent = invocation.text("agent"),
      .least = invocation.level("level", "info"),
      .most = static_cast<size_t>(invocation.number("limit", invocation.has("run") ? INT64_MAX : 200))};
  const std::vector<store::LogEntry> entries = invocation.store().get(store::read_log, filter);
  if (invocation.json()) return print(ops::log_json(entries));
  Table table;
  for (const store::LogEntry& entry : entries) {
    table.push_back({short_time(entry.at), std::string(log::name_of(entry.level)), entry.job,
                     entry.run == 0 ? "" : fmt::format("run {}", entry.run), entry.message});
  }
  return print(aligned(table));
}

}  // namespace

Command log_command() {
  return {"log",
          {"[JOB]"},
          "Show what runs have said, oldest first",
          {{"job", "JOB", "Only this job's lines"},
           {"run", "ID", "Only this run's"},
           {"agent", "NAME", "Only those about this agent"},
           {"level", "LEVEL", "Only those of this level or above (default info)"},
           {"limit", "N", "How many of the newest (default: 200, or all of one run)"}},
          show_log};
}

}  // namespace sluice::cli
