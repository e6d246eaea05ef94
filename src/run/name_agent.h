#pragma once

#include <string>

#include "job/job.h"
#include "run/redact.h"

/// A connector's errors give an address or a path. These add which agent that is.
namespace sluice::run {

/// `agent "crm"`; or "" for files and tasks, whose errors start with their own names, and if `error` says so already.
std::string agent_label(const job::Extract& extract, std::string_view error);

/// A load's error, with its agent unless the load is named after that.
std::string naming_agent(const job::Load& load, const std::string& error);

/// Opens or reads the extract that is a node of `job`. An error names its agent, and quotes no sensitive value.
template <class Call>
auto extracting(const job::Job& job, size_t node, const Call& call) {
  try {
    return hiding_values(job.sensitive, call);
  } catch (Error& error) {
    const std::string label = job.nodes[node].is_extract() ? agent_label(job.extract_at(node), error.what()) : "";
    if (!label.empty()) error.place_in(label);
    throw;
  }
}

}  // namespace sluice::run
