#include "connectors/tables/number.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/text.h"
#include "record/number_text.h"

namespace sluice::connectors::tables {
namespace {

bool take_minus(std::string_view& text) { return !take(text, "+") && take(text, "-"); }

}  // namespace

std::optional<Number> Number::parse(std::string_view text) {
  constexpr int64_t beyond_any_column = 1'000'000'000;
  text = trim(text);
  Number number;
  number.negative_ = take_minus(text);
  number.digits_ = take_digits(text);
  number.point_ = std::ssize(number.digits_);
  if (take(text, ".")) number.digits_ += take_digits(text);
  if (number.digits_.empty()) return {};
  if (take(text, "e") || take(text, "E")) {
    const int sign = take_minus(text) ? -1 : 1;
    const std::string_view exponent = take_digits(text);
    if (exponent.empty()) return {};
    number.point_ += sign * std::min(parse_integer(exponent).value_or(beyond_any_column), beyond_any_column);
  }
  if (!text.empty()) return {};

  const size_t first = number.digits_.find_first_not_of('0');
  if (first == std::string::npos) return Number();
  number.digits_ = number.digits_.substr(first, number.digits_.find_last_not_of('0') + 1 - first);
  number.point_ -= static_cast<int64_t>(first);
  return number;
}

size_t Number::whole_digits() const { return std::max<int64_t>(point_, 0); }

size_t Number::places() const { return std::max<int64_t>(std::ssize(digits_) - point_, 0); }

std::string Number::plain(size_t least_places) const {
  const size_t whole = std::max<size_t>(whole_digits(), 1);
  const size_t fraction = std::max(places(), least_places);
  std::string text(whole + fraction, '0');
  text.replace(whole - point_, digits_.size(), digits_);
  if (fraction > 0) text.insert(whole, 1, '.');
  return negative_ ? "-" + text : text;
}

std::optional<int64_t> Number::as_integer() const {
  if (places() > 0 || whole_digits() > std::numeric_limits<int64_t>::digits10 + 1) return {};
  return parse_integer(plain());
}

template <class Real>
std::optional<Real> Number::as_real() const {
  constexpr size_t most_exact_digits = 800;
  if (digits_.empty()) return Real{0};
  if (digits_.size() > most_exact_digits) return {};
  const std::string text = fmt::format("{}0.{}e{}", negative_ ? "-" : "", digits_, point_);
  Real real{};
  if (std::from_chars(text.data(), text.data() + text.size(), real).ec != std::errc()) return {};
  // Programs print either the shortest digits that identify a value, or a fixed count of them.
  if (parse(fmt::to_string(real)) == *this) return real;
  if (parse(fmt::format("{:.{}e}", static_cast<double>(real), digits_.size() - 1)) == *this) return real;
  return {};
}

template std::optional<float> Number::as_real() const;
template std::optional<double> Number::as_real() const;

std::optional<int64_t> plain_integer(std::string_view text) {
  return is_plain_integer(text) ? parse_integer(text) : std::nullopt;
}

}  // namespace sluice::connectors::tables
