#pragma once

#include <string>
#include <vector>

namespace sluice::connectors {

/// Puts paths in the order in which their sender is likely to have made them. That is byte order, but those that differ
/// only in their digits, and not all of one length, go by their numbers: 9.csv comes before 10.csv.
void sort_names(std::vector<std::string>& paths);

bool is_named_before(const std::string& left, const std::string& right);

}  // namespace sluice::connectors
