#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "store/audit.h"

namespace sluice::cli {

/// `--by` and `--reason`, after a command's `own` options; and what they say.
std::vector<Option> with_decider_options(std::vector<Option> own = {});
store::Decider decider_of(const Invocation& invocation);

Option yes_option();
/// Whether the input is a terminal, and `--yes` was not given.
bool should_ask(const Invocation& invocation);
/// True for a yes.
bool ask(const std::string& question);
/// Asks if it should, and throws unless the answer is yes.
void confirm(const Invocation& invocation, const std::string& question);

}  // namespace sluice::cli
