#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "expr/term.h"

namespace sluice::expr {

/// Checks and converts the arguments of one of `functions()`.
Term bind_call(std::string_view name, std::vector<Term> arguments);

/// A call as a user may write it. Throws, with a suggestion, if there is no such function.
Term bind_user_call(const std::string& name, std::vector<Term> arguments);

/// A CASE, from each test and its result, and then the result if none is true.
Term choose(std::span<const Term> parts);

}  // namespace sluice::expr
