#pragma once

#include "ops/review.h"

namespace sluice::cli {

/// How many changes of each operation a table shows, unless told otherwise.
constexpr size_t table_changes = 100;

/// What an update changes, or else the record's other columns.
std::string describe_values(const Layout& layout, const Changes& changes, size_t row);

/// What stands before and after the key on a change's line.
struct ChangeWords {
  std::string verb;
  std::string detail;
};
using Wording = ChangeWords (*)(const Layout& layout, const Changes& changes, size_t row);

/// Prints one load's changes for a person: up to `most` of each operation, and how many more there are.
void print_changes(const ops::Review& review, const ops::Review::Load& load, size_t most, Wording words);

/// Prints those of each load, under its counts.
void print_change_table(const ops::Review& review, size_t most);

/// A blank line, the heading, and a list. Nothing if there are no points.
std::string describe_points(std::string_view heading, std::span<const std::string> points);

}  // namespace sluice::cli
