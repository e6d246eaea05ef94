#pragma once

#include <string>
#include <vector>

namespace sluice::ops {

/// The job that `scaffold` makes.
constexpr std::string_view scaffold_job = "people";

/// Writes a small working config into `folder`, and returns the paths written. It refuses to touch an existing config.
std::vector<std::string> scaffold(const std::string& folder);

}  // namespace sluice::ops
