#pragma once

#include "expr/parser.h"
#include "expr/program.h"

namespace sluice::expr {

/// Throws for an unknown column or function, or types that do not fit. A condition gives a boolean.
Program compile(const Node& root, const Schema& schema, bool is_condition);

/// The columns that it names, each of Type::any.
Schema columns_of(const Node& root);

/// Takes every name for a column of Type::any, which fits everywhere.
Program compile_without_schema(const Node& root);

}  // namespace sluice::expr
