#include "cli/help.h"

#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"

namespace sluice::cli {
namespace {

std::string option_lines(const std::vector<Option>& options) {
  Table table;
  for (const Option& option : options) {
    table.push_back({fmt::format("  --{} {}", option.name, option.value), option_help(option)});
  }
  return aligned(table);
}

std::string command_line_of(const Command& command) {
  return fmt::format("  {:<25}{}\n", synopsis(command), command.summary);
}

std::string subcommand_lines(const std::string& word) {
  std::string lines;
  for (const Command* command : commands_starting(word + " ")) lines += command_line_of(*command);
  return lines.empty() ? "" : fmt::format("Commands:\n{}\n", lines);
}

}  // namespace

std::string synopsis(const Command& command) {
  return std::string(trim(command.name + " " + join(command.arguments, " ")));
}

std::string option_help(const Option& option) {
  return option.variable.empty() ? option.help : fmt::format("{} [{}]", option.help, option.variable);
}

std::string usage_line(const Command& command) { return fmt::format("sluice {} [OPTIONS]", synopsis(command)); }

std::string general_help() {
  std::string lines;
  for (const Group& group : groups()) {
    lines += fmt::format("\n{}:\n", group.title);
    for (const Command& command : group.commands) lines += command_line_of(command);
  }
  return fmt::format(
      "{}\n\nUsage: sluice [OPTIONS] COMMAND\n{}\nOptions:\n{}\nExit codes: {}\n"
      "`sluice COMMAND --help` shows a command's options. To begin, run `sluice init` in a folder of your own.\n",
      purpose, lines, option_lines(global_options()), exit_codes);
}

std::string subcommand_help(const std::string& word) {
  return fmt::format(
      "Usage: sluice {0} COMMAND [OPTIONS]\n\n{1}`sluice {0} COMMAND --help` shows a command's options.\n", word,
      subcommand_lines(word));
}

std::string command_help(const Command& command) {
  const std::string own = command.options.empty() ? "" : fmt::format("Options:\n{}\n", option_lines(command.options));
  return fmt::format("{}.\n\nUsage: {}\n\n{}{}Options of every command:\n{}", command.summary, usage_line(command), own,
                     subcommand_lines(command.name), option_lines(global_options()));
}

}  // namespace sluice::cli
