#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "expr/call.h"
#include "record/schema.h"

namespace sluice::expr {

/// For each argument, its text if it is a literal.
using Literals = std::span<const std::optional<std::string>>;

struct Function {
  /// One that starts with an underscore is for the compiler alone.
  std::string_view name;
  /// A letter for each: t text, l literal text, b text or binary, n number, i 64-bit integer, d date or timestamp.
  /// Those after "?" are optional; "*" repeats the last.
  std::string_view parameters;
  /// None means the type of the first argument.
  std::optional<Type> result;
  /// It throws an Error for a value that it cannot take.
  Datum (*body)(Call&) = nullptr;
  /// Throws for literal arguments that could never work.
  void (*check)(Literals) = nullptr;
  /// In place of a body, SQLite's own function: {0} is all the arguments, {1} the first and {2} the last.
  std::string_view sql;
  /// Without this, a NULL argument gives NULL, and the body is not called.
  bool takes_null = false;
  /// As `Term::small`.
  bool small = false;
};

/// How `_compare` and `_extreme` order their values.
enum class Order { native, text, number, time, any, any_equality };

const std::vector<Function>& functions();

std::vector<Function> conversion_functions();
std::vector<Function> text_functions();
std::vector<Function> unicode_functions();
std::vector<Function> pattern_functions();
std::vector<Function> number_functions();
std::vector<Function> date_functions();
std::vector<Function> encoding_functions();

/// What SQLite knows the function as.
std::string sql_name(std::string_view function);

/// Rewriting repeats some operands, so a short expression could grow without bound.
void check_program_size(size_t bytes);

}  // namespace sluice::expr
