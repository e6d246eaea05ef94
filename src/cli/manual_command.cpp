#include "base/text.h"
#include "cli/command.h"
#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/output.h"

namespace sluice::cli {
namespace {

constexpr std::string_view closing_sections = R"(.SH FILES
These come with the Debian package.
.TP
.I /etc/sluice/config
The config of
.BR sluice.service ,
which runs a worker.
.TP
.I /etc/sluice/environment
Its store, options and secrets.
.TP
.I /usr/bin/sluice\-admin
Runs any command above with that service's user, config and environment. It needs root.
.TP
.I /usr/share/doc/sluice
The full manual.
)";

/// One line of text, in which nothing is taken for a request.
std::string roff(std::string text) {
  replace_all(text, "\\", "\\e");
  replace_all(text, "-", "\\-");
  return "\\&" + text;
}

std::string option_items(const std::vector<Option>& options) {
  std::string items;
  for (const Option& option : options) {
    items += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff("--" + option.name), roff(option.value),
                         roff(option_help(option)));
  }
  return items;
}

std::string option_rows(const std::vector<Option>& options) {
  std::string rows = options.empty() ? "" : "\n| Option | Meaning |\n|---|---|\n";
  for (const Option& option : options) {
    rows += fmt::format("| `--{}` | {}{} |\n", trim(option.name + " " + option.value), option.help,
                        option.variable.empty() ? "" : ". Also `" + option.variable + "`");
  }
  return rows;
}

std::string reference_page() {
  std::string page = fmt::format(
      "# Command reference\n\n`sluice manual --markdown` generates this page from the program's own help. "
      "[The command line](running/commands.md) has the exit codes and the JSON.\n\n## Options of every command\n{}",
      option_rows(global_options()));
  for (const Group& group : groups()) {
    page += fmt::format("\n## {}\n", group.title);
    for (const Command& command : group.commands) {
      page += fmt::format("\n### {}\n\n`sluice {}`: {}.\n{}", command.name, synopsis(command), command.summary,
                          option_rows(command.options));
    }
  }
  return page;
}

Exit manual(Invocation& invocation) {
  if (invocation.has("markdown")) return print(reference_page());
  print(fmt::format(".TH SLUICE 1 \"\" \"sluice {}\"\n", release()));
  print(".SH NAME\nsluice, sluice\\-admin \\- keep other systems in step with a source\n");
  print(".SH SYNOPSIS\n.B sluice\n[\\fIOPTIONS\\fR] \\fICOMMAND\\fR\n");
  print(fmt::format(".SH DESCRIPTION\n{}\n", roff(std::string(purpose))));
  print(".SH OPTIONS\nEvery command takes these. A name in brackets is an environment variable that stands in.\n");
  print(option_items(global_options()) + ".SH COMMANDS\n");
  for (const Command* command : commands_starting("")) {
    print(fmt::format(".SS {}\n{}.\n{}", roff(synopsis(*command)), roff(command->summary),
                      option_items(command->options)));
  }
  print(fmt::format(".SH EXIT STATUS\n{}\n", roff(std::string(exit_codes))));
  return print(closing_sections);
}

}  // namespace

Command manual_command() {
  return {"manual",
          {},
          "Print the manual page, in the format that man reads",
          {{"markdown", "", "Print the command reference in Markdown instead"}},
          manual};
}

}  // namespace sluice::cli
