#include "expr/comparison.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "expr/calendar.h"
#include "expr/function.h"
#include "record/number_text.h"
#include "record/time_text.h"

namespace sluice::expr {
namespace {

Term truth(std::string sql) { return {.sql = std::move(sql), .type = Type::boolean}; }

Term order_term(Order order) { return literal_term(Kind::number, std::to_string(static_cast<int>(order))); }

bool is_empty_text(const Term& term) { return term.is(Kind::text) && term.literal->bytes.empty(); }
bool is_typed(const Term& term) { return term.is_number() || term.is_time() || term.type == Type::boolean; }

bool is_time_literal(const Term& term) {
  if (!term.is(Kind::text) || is_plain_integer(term.literal->bytes)) return false;
  return read_moment(term.literal->bytes) || is_unsortable_date(term.literal->bytes);
}

/// Text that no number or boolean could equal.
bool is_word_literal(const Term& term) {
  if (!term.is(Kind::text)) return false;
  const std::string_view text = trim_cell(term.literal->bytes);
  return !read_decimal(text, "").fault.empty() && !read_boolean(text);
}

/// Converts the terms to the type that they are compared in. `ordered` is false if only equality matters.
Order align(std::span<Term> terms, bool ordered) {
  const auto some = [&](auto test) { return std::ranges::any_of(terms, test); };
  const auto some_of = [&](Type type) { return some([&](const Term& term) { return term.type == type; }); };
  const auto convert = [&](auto conversion) { std::ranges::transform(terms, terms.begin(), conversion); };

  if (some([](const Term& term) { return term.collation == Collation::nocase; })) {
    convert([](const Term& term) { return call_term("_fold", {as_text(term)}, Type::text); });
    return Order::native;
  }
  if (some([](const Term& term) { return term.collation == Collation::binary; })) {
    convert(as_text);
    return Order::native;
  }
  if (some_of(Type::binary)) {
    for (const Term& term : terms) {
      if (term.type != Type::binary && !term.is(Kind::null)) refuse(term, "binary");
    }
    return Order::native;
  }
  if (some(&Term::is_time) || (ordered && !some(is_typed) && some(is_time_literal))) {
    convert(as_time);
    return some([](const Term& term) { return term.type != Type::date; }) ? Order::time : Order::native;
  }
  if (some(&Term::is_number)) {
    convert(as_number);
    return some([](const Term& term) { return !term.small; }) ? Order::number : Order::native;
  }
  if (some_of(Type::boolean)) {
    convert(as_boolean);
    return Order::native;
  }
  if (some_of(Type::any) && (ordered || !some(is_word_literal))) return ordered ? Order::any : Order::any_equality;
  convert(as_text);
  return ordered ? Order::text : Order::native;
}

Term is_null(const Term& term) { return truth(fmt::format("({} IS NULL)", term.sql)); }

}  // namespace

Term compare(std::string_view operation, const Term& left, const Term& right) {
  const bool ordered = operation != "=" && operation != "<>" && operation != "is";
  for (const auto& [one, other] : {std::pair{&left, &right}, std::pair{&right, &left}}) {
    if (other->is(Kind::null) && operation != "is")
      fail("a comparison with NULL is never true. Write IS NULL or IS NOT NULL");
    // An empty cell is NULL in a typed column, and '' is how people ask for one.
    if (other->is(Kind::null) || (!ordered && is_typed(*one) && is_empty_text(*other))) {
      return operation == "<>" ? negate(is_null(*one)) : is_null(*one);
    }
  }
  std::array<Term, 2> sides{operation == "is" && right.is(Kind::boolean) ? as_boolean(left) : left, right};
  const Order order = align(sides, ordered);
  if (order == Order::native) return truth(fmt::format("({} {} {})", sides[0].sql, operation, sides[1].sql));
  const Term sign = call_term("_compare", {order_term(order), sides[0], sides[1]}, Type::integer);
  if (operation != "is") return truth(fmt::format("({} {} 0)", sign.sql, operation));
  return truth(fmt::format("coalesce({} = 0, {} AND {})", sign.sql, is_null(sides[0]).sql, is_null(sides[1]).sql));
}

Term is_among(const Term& value, std::vector<Term> items) {
  // `grade IN (1, 2, 'K')` must find "K" before it tries to read it as a number.
  std::ranges::partition(items, [](const Term& item) { return item.type == Type::text; });

  // Items that SQLite can look up in an index, by the form of `value` that they are compared with.
  std::vector<std::pair<std::string, std::vector<Term>>> lists;
  std::vector<Term> tests;
  for (const Term& item : items) {
    if (item.is(Kind::null) || (is_typed(value) && is_empty_text(item))) {
      tests.push_back(item.is(Kind::null) ? item : is_null(value));
      continue;
    }
    std::array<Term, 2> sides{value, item};
    const Order order = align(sides, false);
    if (order == Order::number) {
      for (Term& side : sides) side = call_term("_shortest", {side}, Type::text);
    } else if (order != Order::native) {
      tests.push_back(compare("=", value, item));
      continue;
    }
    auto list = std::ranges::find(lists, sides[0].sql, &decltype(lists)::value_type::first);
    if (list == lists.end()) list = lists.insert(list, {sides[0].sql, {}});
    list->second.push_back(std::move(sides[1]));
  }
  std::vector<Term> choices;
  choices.reserve(lists.size() + 1);
  for (const auto& [key, list] : lists) choices.push_back(truth(fmt::format("({} IN ({}))", key, join_sql(list))));
  // A flat list, where a chain of ORs would pass SQLite's limit on depth.
  if (!tests.empty() || choices.empty()) {
    choices.insert(value.type == Type::any ? choices.end() : choices.begin(),
                   truth(fmt::format("(1 IN ({}))", join_sql(tests))));
  }
  return choices.size() == 1 ? choices[0] : connect("OR", choices);
}

Term extreme(int direction, std::vector<Term> terms) {
  if (std::ranges::any_of(terms, [](const Term& term) { return term.collation == Collation::nocase; })) {
    fail("min() and max() do not take COLLATE NOCASE. Use lower()");
  }
  const Order order = align(terms, true);
  const Type type = unify(terms);
  if (order == Order::native) {
    return {.sql = fmt::format("{}({})", direction < 0 ? "min" : "max", join_sql(terms)), .type = type};
  }
  terms.insert(terms.begin(), {order_term(order), literal_term(Kind::number, std::to_string(direction))});
  return call_term("_extreme", terms, type);
}

Term connect(std::string_view connective, std::span<const Term> operands) {
  std::vector<Term> tests;
  for (const Term& operand : operands) tests.push_back(truth(as_boolean(operand).as_test()));
  const std::string test = "(" + join_sql(tests, fmt::format(" {} ", connective)) + ")";
  return {
      .sql = fmt::format("CASE WHEN {0} THEN 1 WHEN NOT {0} THEN 0 END", test), .type = Type::boolean, .test = test};
}

Term negate(const Term& operand) {
  const Term value = as_boolean(operand);
  return {.sql = "(NOT " + value.sql + ")", .type = Type::boolean, .test = "(NOT " + value.as_test() + ")"};
}

}  // namespace sluice::expr
