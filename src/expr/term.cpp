#include "expr/term.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "expr/function.h"
#include "record/number_text.h"
#include "record/time_text.h"

namespace sluice::expr {
namespace {

Term typed(Term term, Type type) {
  term.type = type;
  return term;
}

/// A conversion that can fail is told what it converts, for its message.
Term converted(std::string_view function, const Term& term, Type type) {
  Term result = call_term(function, {term, literal_term(Kind::text, printable(term.written, 60))}, type);
  result.written = term.written;
  return result;
}

Term as_any(const Term& term) {
  if (term.type == Type::any || term.type == Type::text || term.is_time()) return typed(term, Type::any);
  const Kind kind = term.is_number() ? Kind::number : term.type == Type::boolean ? Kind::boolean : Kind::binary;
  const Term tag = literal_term(Kind::number, std::to_string(static_cast<int>(kind)));
  return call_term("_tag", {kind == Kind::binary ? term : as_text(term), tag}, Type::any);
}

/// Whether a literal is plainly a value of `type`.
bool spells(const Term& term, Type type) {
  if (!term.literal) return false;
  const std::string& bytes = term.literal->bytes;
  if (type == Type::boolean) return term.is(Kind::number) && (bytes == "0" || bytes == "1");
  return type == Type::date ? is_plain_date(bytes) : type == Type::timestamp && is_plain_timestamp(bytes);
}

Type common_type(std::span<const Term> terms) {
  const auto all = [&](auto fits) {
    return std::ranges::all_of(terms, [&](const Term& term) { return term.is(Kind::null) || fits(term); });
  };
  const auto some = [&](Type type) { return !all([&](const Term& term) { return term.type != type; }); };
  if (some(Type::any)) return Type::any;
  for (const Type type : {Type::boolean, Type::date, Type::timestamp, Type::binary}) {
    if (some(type) && all([&](const Term& term) { return term.type == type || spells(term, type); })) return type;
  }
  if (some(Type::text) || !all([](const Term& term) { return term.is_number(); })) return Type::text;
  return some(Type::real)      ? Type::real
         : some(Type::decimal) ? Type::decimal
         : some(Type::integer) ? Type::integer
                               : Type::text;
}

}  // namespace

Term literal_term(Kind kind, std::string bytes) {
  Term term{.sql = bytes};
  if (kind == Kind::null) {
    term.sql = "NULL";
  } else if (kind == Kind::boolean) {
    term = {.sql = bytes == "true" ? "1" : "0", .type = Type::boolean};
  } else if (kind == Kind::number && bytes.size() < 10 && is_plain_integer(bytes)) {
    term = {.sql = "(" + bytes + ")", .type = Type::integer, .small = true};
  } else {
    replace_all(term.sql, "'", "''");
    term.sql = "'" + term.sql + "'";
    if (kind == Kind::number) term.type = is_plain_integer(bytes) ? Type::integer : Type::decimal;
  }
  term.literal = Literal{kind, std::move(bytes)};
  return term;
}

std::string join_sql(std::span<const Term> terms, std::string_view separator) {
  std::string sql;
  for (const Term& term : terms) {
    if (!sql.empty()) sql += separator;
    sql += term.sql;
    check_program_size(sql.size());
  }
  return sql;
}

Term call_term(std::string_view function, std::span<const Term> arguments, Type type) {
  return {.sql = fmt::format("{}({})", sql_name(function), join_sql(arguments)), .type = type};
}

void refuse(const Term& term, std::string_view wanted) {
  if (term.literal) fail("{} is not {}", printable(term.written, 60), wanted);
  fail("{} has the type {}, but {} is needed here{}", printable(term.written, 60), name_of(term.type), wanted,
       term.is_time() ? ". For dates there are date_add(), date_diff() and year()" : "");
}

Term as_text(const Term& term) {
  if (term.is(Kind::null) || term.type == Type::text || term.is_time()) return typed(term, Type::text);
  if (term.type == Type::binary) refuse(term, "text (see hex())");
  Term text;
  if (term.literal) {
    text = literal_term(Kind::text, term.literal->bytes);
  } else if (term.type == Type::boolean) {
    text.sql = fmt::format("CASE {} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END", term.sql);
  } else {
    text = converted("_text", term, Type::text);
  }
  text.written = term.written;
  return text;
}

Term as_number(const Term& term) {
  if (term.type == Type::integer || term.type == Type::decimal) return term;
  if (term.is(Kind::null)) return typed(term, Type::integer);
  if (term.type == Type::boolean)
    return {.sql = term.sql, .type = Type::integer, .written = term.written, .small = true};
  if (term.is_time() || term.type == Type::binary) refuse(term, "a number");
  if (!term.literal) return converted("_number", term, term.type == Type::real ? Type::real : Type::decimal);
  NumberReading number = read_decimal(trim_cell(term.literal->bytes), "");
  if (!number.fault.empty()) refuse(term, "a number");
  Term literal = literal_term(Kind::number, std::move(number.text));
  literal.written = term.written;
  return literal;
}

Term as_boolean(const Term& term) {
  if (term.type == Type::boolean || term.is(Kind::null)) return typed(term, Type::boolean);
  if (term.is_time() || term.type == Type::binary) refuse(term, "true or false");
  if (term.is_number()) {
    return {.sql = fmt::format("({} <> 0)", call_term("sign", {as_number(term)}, Type::integer).sql),
            .type = Type::boolean};
  }
  if (!term.literal) return converted("_boolean", term, Type::boolean);
  const auto truth = read_boolean(trim_cell(term.literal->bytes));
  if (!truth) refuse(term, "true or false");
  return literal_term(Kind::boolean, *truth ? "true" : "false");
}

Term as_time(const Term& term) {
  if (term.is_time() || term.is(Kind::null)) return term;
  if (term.type != Type::text && term.type != Type::any) refuse(term, "a date");
  if (!term.literal || term.literal->bytes == "now") return converted("_time", term, Type::text);
  const auto moment = read_moment(trim_cell(term.literal->bytes));
  if (!moment) refuse(term, "a real date with one meaning. Write it as '2027-01-31' or '2027-01-31 14:05:00'");
  Term literal = literal_term(Kind::text, moment->has_time ? timestamp_text(*moment) : date_text(*moment));
  return typed(literal, moment->has_time ? Type::timestamp : Type::date);
}

Type unify(std::span<Term> terms) {
  const Type type = common_type(terms);
  for (Term& term : terms) {
    if (type == Type::any) term = as_any(term);
    if (type == Type::text) term = as_text(term);
  }
  return type;
}

}  // namespace sluice::expr
