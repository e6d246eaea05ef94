#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/schema.h"
#include "record/value.h"

namespace sluice::expr {

struct Literal {
  Kind kind = Kind::null;
  std::string bytes;
};

/// An expression that has been checked, and rewritten so that SQLite has nothing left to convert or guess.
///
/// In SQLite, a boolean is the integer 0 or 1. A number is an integer if it fits one, and otherwise exact text. A value
/// of Type::any is text, or else a blob of its Kind and then its bytes.
struct Program {
  /// It names its inputs c0, c1 and so on.
  std::string sql;
  /// For each input, its place in the schema and its type.
  std::vector<size_t> columns;
  std::vector<Type> types;
  Column result;

  /// The cases that need no SQLite.
  bool is_column = false;
  std::optional<Literal> literal;
};

/// The values of each of a program's inputs, for one batch.
using Inputs = std::vector<const Value*>;

}  // namespace sluice::expr
