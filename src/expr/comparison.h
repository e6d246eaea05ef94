#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "expr/term.h"

/// Everything that compares values. All of it follows one rule for which type the comparison is made in.
namespace sluice::expr {

/// `operation` is =, <>, <, <=, >, >= or "is".
Term compare(std::string_view operation, const Term& left, const Term& right);

Term is_among(const Term& value, std::vector<Term> items);

/// The least of `terms` for a `direction` of -1, the greatest for 1.
Term extreme(int direction, std::vector<Term> terms);

/// `connective` is AND or OR. Later operands are not evaluated once the answer is known.
Term connect(std::string_view connective, std::span<const Term> operands);
Term negate(const Term& operand);

}  // namespace sluice::expr
