#include "cli/command_line.h"

#include <algorithm>
#include <boost/program_options/errors.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <cstdio>
#include <map>

#include "base/secret.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/help.h"
#include "cli/output.h"
#include "ops/json_reports.h"

namespace sluice::cli {
namespace {

namespace po = boost::program_options;

struct Parsed {
  std::vector<std::string> words;
  OptionValues options;
  std::vector<std::string> unknown;
};

/// Options that are not listed go to `unknown`.
Parsed parse(const std::vector<std::string>& words, const std::vector<Option>& options) {
  po::options_description known;
  for (const Option& option : options) {
    const std::string spelling = option.name == "help" ? "help,h" : option.name;
    option.value.empty() ? known.add_options()(spelling.c_str(), "")
                         : known.add_options()(spelling.c_str(), po::value<std::string>());
  }
  Parsed parsed;
  try {
    // An abbreviation that works today would break when a later release adds a similar option.
    const int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
    for (const po::option& given :
         po::command_line_parser(words).options(known).style(style).allow_unregistered().run().options) {
      const std::string value = given.value.empty() ? "" : given.value.front();
      if (given.position_key >= 0) {
        parsed.words.push_back(value);
      } else if (!given.unregistered) {
        parsed.options[given.string_key].push_back(value);
      } else {
        parsed.unknown.push_back(split(given.original_tokens.front(), '=').front());
      }
    }
  } catch (const po::invalid_command_line_syntax& error) {
    fail<UsageError>("{} {}.", printable(error.get_option_name()),
                     error.kind() == po::invalid_syntax::extra_parameter ? "takes no value" : "needs a value");
  } catch (const po::error& error) {
    throw UsageError(error.what());
  }
  return parsed;
}

/// `command` is null if none was named.
void refuse_unknown_options(const Parsed& parsed, const Command* command) {
  if (parsed.unknown.empty()) return;
  const std::string& given = parsed.unknown.front();
  if (given == "--dry-run" && command != nullptr && command->name == "run")
    fail<UsageError>("unknown option --dry-run. `sluice plan JOB` shows what a run would change.");
  std::vector<std::string> names;
  for (const Option& option : command == nullptr ? global_options() : options_of(*command))
    names.push_back("--" + option.name);
  fail<UsageError>("unknown option {}.{} `sluice {}--help` lists the options.", printable(given), suggest(given, names),
                   command == nullptr ? "" : command->name + " ");
}

std::string advice_for_command(const std::string& word) {
  // What other tools call these is too far in spelling to be found by it.
  static const std::map<std::string, std::string> others{
      {"accept", "approve"},  {"apply", "run"},   {"diff", "plan"},        {"discard", "rollback"},
      {"jobs", "status"},     {"list", "status"}, {"ls", "status"},        {"reject", "rollback"},
      {"release", "approve"}, {"sync", "run"},    {"version", "--version"}};
  if (const auto found = others.find(word); found != others.end())
    return fmt::format(" Did you mean \"{}\"?", found->second);
  std::vector<std::string> first_words;
  std::vector<std::string> ending_so;
  for (const Command* command : commands_starting("")) {
    first_words.push_back(split(command->name, ' ').front());
    if (command->name.ends_with(" " + word)) ending_so.push_back(quoted_value(command->name));
  }
  return ending_so.empty() ? suggest(word, first_words) : fmt::format(" Did you mean {}?", join(ending_so, " or "));
}

const Command& find_command(const std::vector<std::string>& words) {
  std::vector<std::string> second_words;
  for (const Command* command : commands_starting(words[0] + " "))
    second_words.push_back(command->name.substr(words[0].size() + 1));
  const Command* named = command_in(words);
  // `worker` takes no argument, so a word after it was meant as one of its commands.
  if (named != nullptr && (named->name != words[0] || second_words.empty() || words.size() == 1)) return *named;
  if (second_words.empty()) {
    fail<UsageError>("unknown command {}.{} `sluice --help` lists them.", quoted_value(words[0]),
                     advice_for_command(words[0]));
  }
  fail<UsageError>("say which: `sluice {0} {1}`.{2}", words[0], join(second_words, "`, `sluice " + words[0] + " "),
                   words.size() == 1 ? "" : suggest(words[1], second_words));
}

void check_arguments(const Command& command, const std::vector<std::string>& given) {
  const std::vector<std::string>& wanted = command.arguments;
  if (given.size() < wanted.size() && wanted[given.size()].front() != '[') {
    fail<UsageError>("{} is missing; usage: {}", split(wanted[given.size()], '.').front(), usage_line(command));
  }
  if (given.size() > wanted.size() && (wanted.empty() || !wanted.back().ends_with("...")))
    fail<UsageError>("{} is one word too many; usage: {}", quoted_value(given[wanted.size()]), usage_line(command));
}

Exit dispatch(const std::vector<std::string>& words) {
  if (!words.empty() && words.front() == completion_word) return print(completions({words.begin() + 1, words.end()}));
  // Knowing every option keeps one's value from being taken for a command's second word.
  Parsed outline = parse(words, every_option());
  if (outline.options.contains("version")) return print("sluice " + release() + "\n");
  if (!outline.words.empty() && outline.words.front() == "help") {
    outline.words.erase(outline.words.begin());
    outline.options["help"];
  }
  const bool wants_help = outline.options.contains("help");
  if (outline.words.empty()) {
    if (wants_help) return print(general_help());
    refuse_unknown_options(parse(words, global_options()), nullptr);
    std::fputs(general_help().c_str(), stderr);
    return Exit::usage;
  }
  const std::string& first = outline.words.front();
  if (wants_help && outline.words.size() == 1 && command_in(outline.words) == nullptr &&
      !commands_starting(first + " ").empty())
    return print(subcommand_help(first));
  const Command& command = find_command(outline.words);
  if (wants_help) return print(command_help(command));

  const std::vector<Option> options = options_of(command);
  Parsed parsed = parse(words, options);
  refuse_unknown_options(parsed, &command);
  const auto name_words = std::min(std::ssize(split(command.name, ' ')), std::ssize(parsed.words));
  parsed.words.erase(parsed.words.begin(), parsed.words.begin() + name_words);
  check_arguments(command, parsed.words);
  add_variables(options, parsed.options);
  Invocation invocation(std::move(parsed.words), std::move(parsed.options));
  log::set_threshold(invocation.level("log-level", command.log_level));
  return command.run(invocation);
}

Exit report(const std::exception& error, bool json) {
  const auto* invalid = dynamic_cast<const config::InvalidConfig*>(&error);
  const std::string message = scrub(error.what());
  std::fputs(fmt::format("{}{}\n", invalid == nullptr ? "sluice: " : "", message).c_str(), stderr);
  if (json)
    std::fputs((invalid == nullptr ? ops::error_json(message) : ops::problems_json(invalid->problems())).c_str(),
               stdout);
  return dynamic_cast<const UsageError*>(&error) == nullptr ? Exit::failed : Exit::usage;
}

}  // namespace

std::string release() { return SLUICE_VERSION; }

Exit execute(const std::vector<std::string>& words) {
  // A store's URL that lands in the wrong place would be quoted back, password and all.
  for (const std::string& word : words) {
    if (word.find("://") != std::string::npos && word.find('@') != std::string::npos) const Secret registered(word);
  }
  try {
    const Exit exit = dispatch(words);
    flush_output();
    return exit;
  } catch (const std::exception& error) {
    return report(error, std::ranges::count(words, "--json") != 0);
  }
}

}  // namespace sluice::cli
