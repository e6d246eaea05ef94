#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "ops/json_reports.h"
#include "ops/scaffold.h"

namespace sluice::cli {
namespace {

std::string shell_word(std::string text) {
  if (text.find_first_of(" \t\n'\"\\$`&;|<>()*?[]{}#~!") == std::string::npos) return text;
  replace_all(text, "'", "'\\''");
  return "'" + text + "'";
}

Exit init(Invocation& invocation) {
  const std::string folder = invocation.argument(0).empty() ? invocation.config_folder() : invocation.argument(0);
  const std::string name = invocation.text("template", ops::default_template);
  const ops::Scaffold written = ops::scaffold(folder, name);
  if (invocation.json()) return print(ops::files_json(written.files));
  for (const std::string& file : written.files) print("wrote " + file + "\n");
  const std::string sluice = folder == default_config_folder ? "sluice" : "sluice --config " + shell_word(folder);
  if (name == ops::default_template) return print(fmt::format("\nTry it: {} run {}\n", sluice, name));
  if (!written.variables.empty()) print(fmt::format("\nSet {}.", join(written.variables)));
  return print(fmt::format("\nRead the comments in these files, then try: {0} check && {0} plan --all\n", sluice));
}

}  // namespace

Command init_command() {
  std::vector<std::string> names;
  for (const ops::TemplateSummary& known : ops::list_templates()) names.push_back(known.name);
  return {"init",
          {"[DIR]"},
          "Write a working config to start from",
          {{"template", "NAME", fmt::format("One of {} (default {})", join(names), ops::default_template)}},
          init};
}

}  // namespace sluice::cli
