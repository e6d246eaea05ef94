#pragma once

#include <map>
#include <string>

#include "connectors/agent.h"

namespace sluice::connectors {

/// What a template may say about a run: `job`, `load`, `run`, `run_id`, and `date`, `time` and `timestamp` of its
/// start in the job's time zone.
std::map<std::string, std::string> template_values(const RunInfo& run, const std::string& load);

}  // namespace sluice::connectors
