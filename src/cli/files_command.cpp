#include "base/text.h"
#include "cli/command.h"
#include "cli/decision.h"
#include "cli/output.h"
#include "ops/files.h"

namespace sluice::cli {
namespace {

Exit list_files(Invocation& invocation) {
  const std::string job = invocation.known_job(invocation.argument(0));
  const auto files = ops::list_files(invocation.store(), job, invocation.has("all"));
  if (invocation.json()) return print(ops::files_json(files));
  if (files.empty()) return print(fmt::format("Job {} has no file that is set aside, held or partly loaded.\n", job));
  Table table{{"FILE", "STATE", "RUN", "AT", "REASON"}};
  for (const store::FileRecord& file : files) {
    table.push_back({printable(file.path), std::string(name_of(file.state)), std::to_string(file.run),
                     short_time(file.at), printable(file.error, 300)});
  }
  return print(aligned(table));
}

Exit replay(Invocation& invocation) {
  const std::string job = invocation.known_job(invocation.argument(0));
  const auto files = ops::replay_files(invocation.store(), job, invocation.argument(1), invocation.has("force"),
                                       decider_of(invocation));
  if (invocation.json()) return print(ops::files_json(files));
  if (files.empty()) return print(fmt::format("Job {} has no file that is set aside.\n", job));
  return print(fmt::format("The next run of {} takes {} again.\n", job, counted(files.size(), "file")));
}

}  // namespace

std::vector<Command> files_commands() {
  return {{"files list",
           {"JOB"},
           "List the files that a job has set aside, is holding or has not finished",
           {{"all", "", "Also those that it has loaded and kept"}},
           list_files},
          {"files replay",
           {"JOB", "[FILE]"},
           "Have the next run take files again that were set aside",
           with_decider_options({{"force", "", "Even a snapshot that is older than the one loaded last"}}),
           replay}};
}

}  // namespace sluice::cli
