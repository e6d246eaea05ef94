#include "cli/command.h"
#include "cli/output.h"
#include "ops/json_reports.h"
#include "ops/scaffold.h"

namespace sluice::cli {
namespace {

Exit init(Invocation& invocation) {
  const std::string folder = invocation.argument(0).empty() ? invocation.config_folder() : invocation.argument(0);
  const std::vector<std::string> files = ops::scaffold(folder);
  if (invocation.json()) return print(ops::files_json(files));
  for (const std::string& file : files) print("wrote " + file + "\n");
  return print(fmt::format("\nTry it: sluice {}run {}\n", folder == "config" ? "" : "--config " + folder + " ",
                           ops::scaffold_job));
}

}  // namespace

Command init_command() { return {"init", {"[DIR]"}, "Write a small working config to start from", {}, init}; }

}  // namespace sluice::cli
