#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "expr/program.h"

namespace sluice::expr {

enum class Collation { none, binary, nocase };

/// A part of an expression, as SQL for SQLite, with what is known of it before any record is seen.
struct Term {
  std::string sql;
  Type type = Type::text;
  /// As the user wrote it, for messages.
  std::string_view written;
  std::optional<Literal> literal;
  Collation collation = Collation::none;
  /// It is an integer far from overflowing, so SQLite's own addition and comparison are exact.
  bool small = false;
  /// It is a truth value in a form that stops at the first operand to decide it, but only when used after WHEN.
  std::string test;

  [[nodiscard]] bool is(Kind kind) const { return literal && literal->kind == kind; }
  [[nodiscard]] bool is_number() const { return type == Type::integer || type == Type::decimal || type == Type::real; }
  [[nodiscard]] bool is_time() const { return type == Type::date || type == Type::timestamp; }
  [[nodiscard]] const std::string& as_test() const { return test.empty() ? sql : test; }
};

Term literal_term(Kind kind, std::string bytes);

/// A call of one of our functions.
Term call_term(std::string_view function, std::span<const Term> arguments, Type type);
inline Term call_term(std::string_view function, std::initializer_list<Term> arguments, Type type) {
  return call_term(function, std::span(arguments.begin(), arguments.size()), type);
}

/// The SQL of each term, with `separator` between them.
std::string join_sql(std::span<const Term> terms, std::string_view separator = ", ");

/// These throw if no value of the term could be converted. One that cannot fails when it is met; "" becomes NULL.
Term as_text(const Term& term);
Term as_number(const Term& term);
Term as_boolean(const Term& term);
/// A date or a timestamp. Text stays Type::text, since either may come of it.
Term as_time(const Term& term);

/// Converts the terms to one type that loses nothing of any, and returns it.
Type unify(std::span<Term> terms);

/// Throws for a term that does not fit where `wanted` is needed.
[[noreturn]] void refuse(const Term& term, std::string_view wanted);

}  // namespace sluice::expr
