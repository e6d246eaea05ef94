#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "run/pipeline.h"

namespace sluice::cli {

/// The options that `approve` and `rollback` share.
std::vector<Option> decision_options();

/// Who decides, and on which run. On a terminal it first shows the hold and puts `question`, and throws on a no.
run::Decision confirm_decision(Invocation& invocation, const std::string& job, const std::string& question);

}  // namespace sluice::cli
