#include "connectors/tables/fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/characters.h"
#include "base/text.h"
#include "connectors/tables/moment.h"
#include "formats/unicode.h"
#include "record/number_text.h"

namespace sluice::connectors::tables {
namespace {

using sql::Param;

bool has_member(const TableColumn& column, std::string_view text) {
  // The server describes a member's emoji as question marks, so only it can judge those, if its collation can.
  const bool has_emoji = std::ranges::any_of(text, [](char byte) { return (byte & 0xf8) == 0xf0; });
  const bool confuses_emoji =
      column.collation.find("_general_") != std::string::npos || column.collation.ends_with("_unicode_ci");
  return has_emoji ? !confuses_emoji : std::ranges::find(column.members, text) != column.members.end();
}

bool holds_empty_text(const TableColumn& column) {
  switch (column.family) {
    case Family::text:
    case Family::choices:
    case Family::untyped: return true;
    case Family::binary: return !column.padded;
    case Family::choice: return has_member(column, "");
    default: return false;
  }
}

std::string_view digits_of(Value value) {
  if (value.kind != Kind::boolean) return value.view();
  return value == Value::boolean(true) ? "1" : "0";
}

bool is_spelt_whole(std::string_view number) { return number.find_first_of(".eE") == std::string_view::npos; }

std::optional<uint64_t> parse_unsigned(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

bool is_in_range(const TableColumn& column, int64_t number) {
  if (column.family == Family::year && number == 0) return true;
  return number >= column.lowest && (number < 0 || static_cast<uint64_t>(number) <= column.highest);
}

std::optional<double> infinity_in(Value value) {
  const bool is_negative = value.view().starts_with('-');
  if (value.kind != Kind::number || value.view().substr(is_negative ? 1 : 0) != infinity_text) return {};
  return is_negative ? -HUGE_VAL : HUGE_VAL;
}

/// As PostgreSQL spells it, if `Number` has no room for it.
std::optional<Param> odd_number(Value value, const TableColumn& column) {
  const std::string_view text = value.view();
  if (text == "NaN" || text == "Infinity" || text == "-Infinity") return Param(text);
  if (column.family == Family::decimal) return {};
  if (const auto infinite = infinity_in(value)) return Param(*infinite < 0 ? "-Infinity" : "Infinity");
  return text == "-0" || text == "-0.0" ? std::optional(Param::floating(-0.0)) : std::nullopt;
}

bool survives_in_64_bits(std::string_view digits) {
  if (is_spelt_whole(digits)) return parse_integer(digits) || parse_unsigned(digits);
  const auto number = Number::parse(digits);
  return number && number->as_real<double>();
}

}  // namespace

std::optional<Param> Fitter::fit(Value value) {
  value_ = value;
  if (value.size == 0 && (value.is_null() || (value.kind == Kind::text && !holds_empty_text(column_)))) {
    return fit_null();
  }
  switch (column_.family) {
    case Family::binary: return fit_binary();
    case Family::numeric: return fit_numeric();
    case Family::untyped: return fit_untyped();
    default: break;
  }
  if (value.kind == Kind::binary && formats::find_invalid_utf8(value.view())) return refuse("is not text");
  switch (column_.family) {
    case Family::text: return fit_text();
    case Family::boolean: return fit_boolean();
    case Family::parsed: return fit_parsed();
    case Family::array: return fit_array();
    case Family::choice:
    case Family::choices: return fit_members();
    case Family::json: return column_.has_extremes ? fit_text() : fit_json();
    case Family::date:
    case Family::datetime:
    case Family::time: return fit_moment();
    default: return fit_number();
  }
}

// Left to the database, a NULL may become the next serial number or the time of day.
Fitter::Fitted Fitter::fit_null() {
  if (column_.nullable) return Param(nullptr);
  reason_ = fmt::format("column {} is NOT NULL, and the record has no value for it", quoted_value(column_.name));
  return {};
}

Fitter::Fitted Fitter::fit_text() {
  const std::string_view text = value_.view();
  if (column_.has_extremes && text.find('\0') != std::string_view::npos) return refuse("holds a NUL character");
  if (text.size() > column_.most_characters &&
      static_cast<uint64_t>(count_characters(text)) > column_.most_characters) {
    return refuse("is too long");
  }
  if (!column_.foreign_width && text.size() > column_.most_bytes) return refuse("is too long");
  if (!text.ends_with(' ')) return Param(text);
  // The server refuses any other excess, but drops spaces without a word.
  if (column_.foreign_width &&
      static_cast<uint64_t>(count_characters(text)) * *column_.foreign_width > column_.most_bytes) {
    return refuse("is too long");
  }
  return column_.padded ? refuse("would lose its trailing spaces") : Param(text);
}

Fitter::Fitted Fitter::fit_binary() {
  if (value_.size > column_.most_bytes) return refuse("is too long");
  if (column_.padded && value_.size < column_.most_bytes) return refuse("would be padded with zeros");
  return Param::blob(value_.view());
}

// The server would take "2" for the second member, and "a" for "A".
Fitter::Fitted Fitter::fit_members() {
  const auto is_member = [&](std::string_view text) { return has_member(column_, text); };
  const std::string_view text = value_.view();
  const bool is_listed = column_.family == Family::choice
                             ? is_member(text)
                             : text.empty() || std::ranges::all_of(split(text, ','), is_member);
  if (!is_listed) return refuse("is not among its values, or has an emoji that its collation cannot tell from others");
  std::vector<std::string> members = split(text, ',');
  std::ranges::sort(members);
  const bool repeats = column_.family != Family::choice && std::ranges::adjacent_find(members) != members.end();
  return repeats ? refuse("names one of its values twice") : Param(text);
}

Fitter::Fitted Fitter::fit_json() {
  const std::string_view text = value_.view();
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') in_string = !in_string;
    if (text[at] == '\\') {
      ++at;
    } else if (!in_string && (text[at] == '-' || (text[at] >= '0' && text[at] <= '9'))) {
      const std::string_view digits = text.substr(at, text.find_first_not_of("+-.0123456789eE", at) - at);
      if (!survives_in_64_bits(digits)) return refuse("holds a number that would be rounded");
      at += digits.size() - 1;
    }
  }
  return Param(text);
}

Fitter::Fitted Fitter::fit_moment() {
  const bool is_time = column_.family == Family::time;
  const auto moment = is_time ? Moment::parse_time(value_.view()) : Moment::parse(value_.view());
  if (!moment && !is_time && column_.has_extremes) return fit_far_moment();
  if (!moment) {
    return refuse(is_time ? "is not a time like 14:05:00" : not_a_date);
  }
  if (column_.family == Family::date) {
    if (moment->time != "00:00:00" || !moment->fraction.empty()) return refuse("would lose its time of day");
    return spelt_as(moment->date, keep(moment->date));
  }
  if (moment->fraction.size() > column_.places) return refuse("would lose decimals of its second");
  const std::string_view stored = keep(moment->text(column_.shows_places ? column_.places : moment->fraction.size()));
  return spelt_as(stored, stored);
}

Fitter::Fitted Fitter::fit_number() {
  const std::string_view digits = digits_of(value_);
  const bool is_whole = column_.family == Family::integer || column_.family == Family::year;
  if (const auto plain = is_whole ? plain_integer(digits) : std::nullopt; plain && is_in_range(column_, *plain)) {
    return Param(*plain);
  }
  if (auto odd = column_.has_extremes && !is_whole ? odd_number(value_, column_) : std::nullopt) return odd;
  const auto number = Number::parse(digits);
  if (!number)
    return refuse("is not a number. If it stands for one, as \"yes\" or \"1,5\" may, declare the column under `types`");
  if (is_whole) return fit_whole(*number);
  if (number->places() > column_.places) return refuse("has too many decimal places");
  if (number->whole_digits() > column_.whole_digits || (number->is_negative() && column_.lowest == 0)) {
    return refuse("is out of range");
  }
  return column_.family == Family::decimal ? fit_decimal(*number) : fit_real(*number);
}

Fitter::Fitted Fitter::fit_decimal(const Number& number) {
  const std::string_view stored = keep(number.plain(column_.shows_places ? column_.places : 0));
  if (column_.rounded_digits > 0 && stored != "0" && !stored.ends_with(std::string(column_.rounded_digits, '0'))) {
    return refuse("would be rounded");
  }
  // Such a column keeps 1.50 as it is given, though it is the same key as 1.5.
  const bool keeps_scale = !column_.shows_places && is_plain_decimal(value_.view());
  return spelt_as(stored, Param::decimal(keeps_scale ? value_.view() : stored));
}

Fitter::Fitted Fitter::fit_whole(const Number& number) {
  constexpr size_t most_digits = 20;
  if (number.places() > 0) return refuse("is not a whole number");
  if (number.whole_digits() > most_digits) return refuse("is out of range");
  const std::string stored = number.plain();
  if (const auto small = number.as_integer()) {
    return is_in_range(column_, *small) ? spelt_as(stored, *small) : refuse("is out of range");
  }
  const auto large = parse_unsigned(stored);
  if (!large || *large > column_.highest) return refuse("is out of range");
  return spelt_as(stored, Param::decimal(keep(stored)));
}

Fitter::Fitted Fitter::fit_real(const Number& number) {
  const bool is_single = column_.family == Family::single_float;
  const std::optional<double> real =
      is_single ? std::optional<double>(number.as_real<float>()) : number.as_real<double>();
  if (!real) return refuse("would be rounded");
  if (!must_keep_spelling()) return Param::floating(*real);
  return spelt_as(is_single ? fmt::to_string(static_cast<float>(*real)) : fmt::to_string(*real),
                  Param::floating(*real));
}

Fitter::Fitted Fitter::fit_numeric() {
  if (value_.kind == Kind::binary) return Param::blob(value_.view());
  const std::string_view digits = digits_of(value_);
  if (const auto plain = plain_integer(digits); plain && !column_.prefers_real) return Param(*plain);
  if (const auto infinite = infinity_in(value_)) return Param::floating(*infinite);
  const auto number = Number::parse(digits);
  if (!number) return Param(digits);
  if (column_.prefers_real) return fit_real(*number);
  if (const auto whole = number->as_integer()) return spelt_as(number->plain(), *whole);
  return is_spelt_whole(digits) ? refuse("has too many digits, and would be rounded") : fit_real(*number);
}

// A number that SQLite cannot hold exactly stays text.
Fitter::Fitted Fitter::fit_untyped() {
  if (value_.kind == Kind::binary) return Param::blob(value_.view());
  if (value_.kind != Kind::number && value_.kind != Kind::boolean) return Param(value_.view());
  const std::string_view digits = digits_of(value_);
  if (const auto plain = plain_integer(digits)) return Param(*plain);
  if (const auto infinite = infinity_in(value_)) return Param::floating(*infinite);
  const auto number = is_spelt_whole(digits) ? std::nullopt : Number::parse(digits);
  const auto real = number ? number->as_real<double>() : std::nullopt;
  return real ? Param::floating(*real) : Param(digits);
}

Fitter::Fitted Fitter::spelt_as(std::string_view stored, Param fitted) {
  if (!must_keep_spelling() || value_.view() == stored) return fitted;
  return refuse(
      "would be respelt, and so could be taken for another value. Declare the column's type under `types`, or make it "
      "a text column");
}

Fitter::Fitted Fitter::refuse(std::string_view fault) {
  constexpr size_t most_type_bytes = 60;
  fault_ = fault;
  reason_ =
      fmt::format("column {} is {}, and {} {}", quoted_value(column_.name), printable(column_.type, most_type_bytes),
                  value_.kind == Kind::binary ? "the binary value" : quoted_value(value_.view()), fault);
  return {};
}

}  // namespace sluice::connectors::tables
