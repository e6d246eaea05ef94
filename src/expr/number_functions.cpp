#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "expr/decimal.h"
#include "expr/function.h"
#include "record/number_text.h"

namespace sluice::expr {
namespace {

using decimal::Rounding;

std::string_view number(Call& call, size_t index) { return call.spell(call.arguments[index]); }

/// These return false where 64 bits cannot give the answer.
bool add_small(int64_t left, int64_t right, int64_t& result) { return !__builtin_add_overflow(left, right, &result); }
bool subtract_small(int64_t left, int64_t right, int64_t& result) {
  return !__builtin_sub_overflow(left, right, &result);
}
bool multiply_small(int64_t left, int64_t right, int64_t& result) {
  return !__builtin_mul_overflow(left, right, &result);
}
bool remainder_small(int64_t left, int64_t right, int64_t& result) {
  if (right > 0) result = left % right;
  return right > 0;
}
bool divide_small(int64_t left, int64_t right, int64_t& result) {
  if (right <= 0 || left % right != 0) return false;
  result = left / right;
  return true;
}

template <auto Small, auto Exact>
Datum fold(Call& call) {
  Datum total = call.arguments[0];
  for (const Datum& next : call.arguments.subspan(1)) {
    int64_t result = 0;
    if (total.form == Datum::Form::integer && next.form == Datum::Form::integer &&
        Small(total.integer, next.integer, result)) {
      total = Datum::of(result);
    } else {
      total = call.keep(Exact(call.spell(total), call.spell(next)));
      call.spend(100 * total.bytes.size());
    }
  }
  return total;
}

template <Rounding Direction>
Datum rounded(Call& call) {
  return call.keep(decimal::round(number(call, 0), call.size() > 1 ? call.integer(1) : 0, Direction));
}

Datum absolute(Call& call) {
  const std::string_view digits = number(call, 0);
  return call.keep(digits.substr(digits.starts_with('-') ? 1 : 0));
}

double approximate(Call& call, size_t index) {
  const std::string_view digits = number(call, index);
  double value = NAN;
  std::from_chars(digits.begin(), digits.end(), value);
  return value;
}

/// Fifteen digits are all that a floating-point value is sure of.
Datum inexact(Call& call, double value) {
  if (!std::isfinite(value)) fail("a function has no result, or none in range, for {}", call.show(number(call, 0)));
  return call.keep(read_decimal(fmt::format("{:.15g}", value), ".").text);
}

Datum power(Call& call) {
  const auto exponent = parse_integer(shortest_decimal(number(call, 1)));
  if (!exponent) return inexact(call, std::pow(approximate(call, 0), approximate(call, 1)));
  const std::string_view base = number(call, 0);
  std::string result = "1";
  std::string square(base);
  for (int64_t rest = *exponent; rest != 0; rest /= 2) {
    if (rest % 2 != 0) result = decimal::multiply(result, square);
    if (rest / 2 != 0) square = decimal::multiply(square, square);
    call.spend(100 * square.size());
  }
  return call.keep(*exponent < 0 ? decimal::divide("1", result) : result);
}

}  // namespace

std::vector<Function> number_functions() {
  return {
      {"_add", "n*", {}, fold<add_small, decimal::add>},
      {"_subtract", "n*", {}, fold<subtract_small, decimal::subtract>},
      {"_multiply", "n*", {}, fold<multiply_small, decimal::multiply>},
      {"_divide", "n*", {}, fold<divide_small, decimal::divide>},
      {"_remainder", "n*", {}, fold<remainder_small, decimal::remainder>},
      {"_shortest", "n", Type::text, [](Call& call) { return call.keep(shortest_decimal(number(call, 0))); }},
      {.name = "_and", .parameters = "ii", .result = Type::integer, .sql = "({1} & {2})"},
      {.name = "_or", .parameters = "ii", .result = Type::integer, .sql = "({1} | {2})"},
      {"mod", "nn", Type::decimal, fold<remainder_small, decimal::remainder>},
      {"abs", "n", {}, absolute},
      {.name = "sign",
       .parameters = "n",
       .result = Type::integer,
       .body = [](Call& call) { return Datum::of(decimal::compare(number(call, 0), "0")); },
       .small = true},
      {"round", "n?i", Type::decimal, rounded<Rounding::half_away_from_zero>},
      {"trunc", "n", Type::integer, rounded<Rounding::toward_zero>},
      {"floor", "n", Type::integer, rounded<Rounding::down>},
      {"ceil", "n", Type::integer, rounded<Rounding::up>},
      {"ceiling", "n", Type::integer, rounded<Rounding::up>},
      {"pow", "nn", Type::decimal, power},
      {"power", "nn", Type::decimal, power},
      {"sqrt", "n", Type::real, [](Call& call) { return inexact(call, std::sqrt(approximate(call, 0))); }},
      {"exp", "n", Type::real, [](Call& call) { return inexact(call, std::exp(approximate(call, 0))); }},
      {"ln", "n", Type::real, [](Call& call) { return inexact(call, std::log(approximate(call, 0))); }},
      {"log10", "n", Type::real, [](Call& call) { return inexact(call, std::log10(approximate(call, 0))); }},
  };
}

}  // namespace sluice::expr
