#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/command.h"

/// Every command and option, for parsing, completion and help.
namespace sluice::cli {

struct Group {
  std::string title;
  std::vector<Command> commands;
};

/// In the order of the help.
const std::vector<Group>& groups();
/// Those whose name starts with `start`.
std::vector<const Command*> commands_starting(const std::string& start);
/// The one that the first two words name, or else the first. Null if there is none.
const Command* command_in(std::span<const std::string> words);

const std::vector<Option>& global_options();
/// The global ones, then the command's own.
std::vector<Option> options_of(const Command& command);
/// The global ones and every command's, each name once.
std::vector<Option> every_option();

}  // namespace sluice::cli
