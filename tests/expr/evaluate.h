#pragma once

#include <string>
#include <utility>
#include <vector>

#include "expr/expression.h"
#include "support/expect.h"
#include "support/records.h"

namespace sluice::test {

/// 2027-03-01 03:30:00 UTC, when it is still February in the job's zone.
expr::Context test_context();

struct Cell {
  Column column;
  Kind kind;
  std::string bytes;
};

/// The values of an expression, with "NULL" for NULL.
std::vector<std::string> evaluate_all(expr::Expression& expression, const Batch& batch);

/// The value of `text` for one record.
std::string evaluate(const std::string& text, const std::vector<Cell>& record);

using Cases = std::vector<std::pair<std::string, std::string>>;

/// Each expression passes `check_syntax` and gives the value beside it.
void expect_values(const Cases& cases, const std::vector<Cell>& record = {});

/// Each expression fails with a message that holds the text beside it.
void expect_errors(const Cases& cases, const std::vector<Cell>& record = {});

}  // namespace sluice::test
