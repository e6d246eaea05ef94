#include "expr/decimal.h"

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>

#include "base/error.h"
#include "base/text.h"
#include "record/number_text.h"

namespace sluice::expr::decimal {
namespace {

namespace multiprecision = boost::multiprecision;
using Integer = multiprecision::number<multiprecision::cpp_int_backend<>, multiprecision::et_off>;

constexpr int64_t quotient_digits = 16;

/// `units` divided by ten to the power of `scale`.
struct Number {
  Integer units;
  int64_t scale = 0;
  int64_t digits = 0;
};

void check_length(uint64_t digits) {
  if (digits > most_digits) fail("arithmetic is limited to numbers of {}", counted(most_digits, "digit"));
}

Integer ten_to(int64_t power) { return multiprecision::pow(Integer(10), static_cast<unsigned>(power)); }

Number read(std::string_view text) {
  check_length(text.size());
  Number number;
  for (const char letter : text) {
    if (letter == '-' || letter == '.') continue;
    number.units *= 10;
    number.units += letter - '0';
    number.digits += number.units.is_zero() ? 0 : 1;
  }
  if (text.starts_with('-')) number.units = -number.units;
  number.scale = std::ssize(text) - 1 - static_cast<int64_t>(std::min(text.find('.'), text.size() - 1));
  return number;
}

std::string spell(const Integer& units, int64_t scale) {
  std::string digits = multiprecision::abs(units).str();
  if (std::ssize(digits) <= scale) digits.insert(0, scale + 1 - digits.size(), '0');
  if (scale > 0) digits.insert(digits.size() - scale, 1, '.');
  return units < 0 ? '-' + digits : digits;
}

template <class Operation>
std::string at_common_scale(std::string_view left, std::string_view right, Operation operation) {
  const Number first = read(left);
  const Number second = read(right);
  const int64_t scale = std::max(first.scale, second.scale);
  return spell(operation(first.units * ten_to(scale - first.scale), second.units * ten_to(scale - second.scale)),
               scale);
}

Integer quotient(const Integer& dividend, const Integer& divisor, Rounding rounding) {
  Integer whole;
  Integer rest;
  multiprecision::divide_qr(dividend, divisor, whole, rest);
  const int sign = rest.sign() * divisor.sign();
  switch (rounding) {
    case Rounding::half_away_from_zero: return abs(rest) * 2 >= abs(divisor) ? whole + sign : whole;
    case Rounding::down: return whole + std::min(sign, 0);
    case Rounding::up: return whole + std::max(sign, 0);
    default: return whole;
  }
}

void check_divisor(std::string_view divisor) {
  if (compare(divisor, "0") == 0) fail("division by zero. To get NULL instead, divide by nullif(x, 0)");
}

}  // namespace

int compare(std::string_view left, std::string_view right) {
  left = shortest_decimal(left);
  right = shortest_decimal(right);
  const int sign = left.starts_with('-') ? -1 : 1;
  if (left.starts_with('-') != right.starts_with('-')) return sign;
  const size_t left_whole = std::min(left.find('.'), left.size());
  const size_t right_whole = std::min(right.find('.'), right.size());
  if (left_whole != right_whole) return left_whole < right_whole ? -sign : sign;
  return sign * std::clamp(left.compare(right), -1, 1);
}

std::string add(std::string_view left, std::string_view right) {
  return at_common_scale(left, right, std::plus<Integer>());
}

std::string subtract(std::string_view left, std::string_view right) {
  return at_common_scale(left, right, std::minus<Integer>());
}

std::string multiply(std::string_view left, std::string_view right) {
  const Number first = read(left);
  const Number second = read(right);
  return spell(first.units * second.units, first.scale + second.scale);
}

std::string divide(std::string_view left, std::string_view right) {
  check_divisor(right);
  const Number first = read(left);
  const Number second = read(right);
  const int64_t least_scale = std::max<int64_t>(first.scale - second.scale, 0);
  int64_t scale = least_scale + quotient_digits + std::max<int64_t>(second.digits - first.digits, 0);
  Integer units =
      quotient(first.units * ten_to(scale + second.scale - first.scale), second.units, Rounding::half_away_from_zero);
  for (; scale > least_scale && units % 10 == 0; --scale) units /= 10;
  return spell(units, scale);
}

std::string remainder(std::string_view left, std::string_view right) {
  check_divisor(right);
  return at_common_scale(left, right, std::modulus<Integer>());
}

std::string round(std::string_view number, int64_t places, Rounding rounding) {
  check_length(places < 0 ? -static_cast<uint64_t>(places) : places);
  const Number exact = read(number);
  if (places >= exact.scale) return spell(exact.units * ten_to(places - exact.scale), places);
  const Integer units = quotient(exact.units, ten_to(exact.scale - places), rounding);
  return places >= 0 ? spell(units, places) : spell(units * ten_to(-places), 0);
}

}  // namespace sluice::expr::decimal
