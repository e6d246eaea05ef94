#include <thread>

#include "cli/command.h"
#include "cli/output.h"
#include "ops/follow_log.h"
#include "ops/json_reports.h"

namespace sluice::cli {
namespace {

std::string log_lines(const std::vector<store::LogEntry>& entries) {
  Table table;
  for (const store::LogEntry& entry : entries) {
    table.push_back({short_time(entry.at), fmt::format("{:7}", log::name_of(entry.level)), entry.job,
                     entry.run == 0 ? "" : fmt::format("run {}", entry.run), entry.message});
  }
  return aligned(table);
}

[[noreturn]] void follow(Invocation& invocation, const store::LogFilter& filter) {
  for (ops::LogFollower follower(invocation.store(), filter);; std::this_thread::sleep_for(Milliseconds(250))) {
    const std::vector<store::LogEntry> entries = follower.read();
    if (invocation.json()) {
      for (const store::LogEntry& entry : entries) print(ops::log_entry_json(entry));
    } else {
      print(log_lines(entries));
    }
    flush_output();
  }
}

Exit show_log(Invocation& invocation) {
  const std::string job = invocation.text("job", invocation.argument(0));
  const store::LogFilter filter{.job = job.empty() ? "" : invocation.known_job(job),
                                .run = invocation.number("run", 0),
                                .agent = invocation.text("agent"),
                                .least = invocation.level("level", "trace"),
                                .most = invocation.limit(invocation.has("run") ? INT64_MAX : 200)};
  if (invocation.has("follow")) follow(invocation, filter);
  const std::vector<store::LogEntry> entries = invocation.store().get(store::read_log, filter);
  return print(invocation.json() ? ops::log_json(entries) : log_lines(entries));
}

}  // namespace

Command log_command() {
  return {"log",
          {"[JOB]"},
          "Show what runs have said, oldest first",
          {{"job", "JOB", "Only this job's lines"},
           {"run", "ID", "Only this run's"},
           {"agent", "NAME", "Only those about this agent"},
           {"level", "LEVEL", "Only those of this level or above: trace (the default), debug, info, warning or error"},
           {"follow", "", "Go on printing lines as they come, until stopped"},
           {"limit", "N", "How many of the newest (default: 200, or all of one run)"}},
          show_log};
}

}  // namespace sluice::cli
