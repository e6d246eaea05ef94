#pragma once

#include <string>
#include <string_view>

#include "cli/command.h"

namespace sluice::cli {

constexpr std::string_view purpose =
    "Sluice keeps other systems in step with a source, and stops a bad feed before it does harm.";
constexpr std::string_view exit_codes =
    "0 done, 1 failed, 2 bad usage or config, 3 held or blocked, 4 partly loaded, 5 drift found.";

std::string synopsis(const Command& command);
std::string option_help(const Option& option);
std::string usage_line(const Command& command);
std::string general_help();
/// For a word such as `queue`, which is no command without a second.
std::string subcommand_help(const std::string& word);
std::string command_help(const Command& command);

}  // namespace sluice::cli
