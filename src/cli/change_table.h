#pragma once

#include "ops/review.h"

namespace sluice::cli {

/// How many changes of each operation a table shows, unless told otherwise.
constexpr size_t table_changes = 100;

/// Prints each load's changes for a person: up to `most` of each operation, and how many more there are.
void print_change_table(const ops::Review& review, size_t most);

}  // namespace sluice::cli
