#include "cli/completion.h"

#include <algorithm>
#include <map>
#include <optional>

#include "base/text.h"
#include "cli/commands.h"

namespace sluice::cli {
namespace {

/// Each word's meaning.
using Candidates = std::map<std::string, std::string>;

/// The finished words of a line, which need not be valid.
struct Typed {
  std::vector<std::string> words;
  OptionValues options;
  /// The option whose value comes next, if any.
  std::optional<Option> open_option;
};

Typed read_typed(const std::vector<std::string>& words) {
  const std::vector<Option> known = every_option();
  Typed typed;
  for (const std::string& word : words) {
    if (typed.open_option) {
      typed.options[typed.open_option->name].push_back(word);
      typed.open_option.reset();
    } else if (!word.starts_with("--")) {
      typed.words.push_back(word);
    } else if (const size_t sign = word.find('='); sign != std::string::npos) {
      typed.options[word.substr(2, sign - 2)].push_back(word.substr(sign + 1));
    } else if (const auto option = std::ranges::find(known, word.substr(2), &Option::name);
               option != known.end() && !option->value.empty()) {
      typed.open_option = *option;
    }
  }
  add_variables(global_options(), typed.options);
  return typed;
}

/// The config's names for what the help calls `placeholder`.
Candidates names_for(const std::string& placeholder, const Typed& typed) {
  const bool jobs = placeholder == "JOB" || placeholder == "[JOB]" || placeholder == "JOB...";
  if (!jobs && placeholder != "AGENT" && placeholder != "[AGENT]") return {};
  Invocation invocation({}, typed.options);
  const job::Catalog* catalog = invocation.catalog_if_any();
  if (catalog == nullptr) return {};
  Candidates names;
  if (jobs) {
    for (const auto& [name, job] : catalog->jobs) names[name] = "Job";
  } else {
    for (const auto& [name, agent] : catalog->agents) names[name] = "Agent";
  }
  return names;
}

Candidates option_names(const Command* command) {
  Candidates names;
  for (const Option& option : command == nullptr ? global_options() : options_of(*command))
    names["--" + option.name] = option.help;
  return names;
}

Candidates command_words(const std::vector<std::string>& words) {
  Candidates names;
  const std::string before = words.empty() ? "" : join(words, " ") + " ";
  for (const Command* command : commands_starting(before)) {
    const std::vector<std::string> rest = split(command->name.substr(before.size()), ' ');
    names.try_emplace(rest.front(), rest.size() == 1 ? command->summary : "The " + rest.front() + " commands");
  }
  return names;
}

Candidates candidates(const Typed& typed, const std::string& partial) {
  if (typed.open_option) return names_for(typed.open_option->value, typed);
  const Command* command = command_in(typed.words);
  if (partial.starts_with('-')) return option_names(command);
  if (command != nullptr) {
    const size_t position = typed.words.size() - split(command->name, ' ').size();
    if (position < command->arguments.size()) return names_for(command->arguments[position], typed);
    if (!command->arguments.empty() && command->arguments.back().ends_with("..."))
      return names_for(command->arguments.back(), typed);
  }
  return command_words(typed.words);
}

}  // namespace

std::string completions(const std::vector<std::string>& words) {
  if (words.empty()) return "";
  std::string lines;
  for (const auto& [word, meaning] : candidates(read_typed({words.begin(), words.end() - 1}), words.back())) {
    if (word.starts_with(words.back())) lines += fmt::format("{}\t{}\n", word, meaning);
  }
  return lines;
}

}  // namespace sluice::cli
