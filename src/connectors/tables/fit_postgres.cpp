#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/ascii.h"
#include "base/text.h"
#include "connectors/tables/fit.h"
#include "connectors/tables/moment.h"
#include "record/number_text.h"
#include "sql/scan.h"

// The part of Fitter for the types that only PostgreSQL has.
namespace sluice::connectors::tables {
namespace {

/// Removes the next element from what is left of an array such as {1,"a b",NULL}. Absent for NULL, and at the end.
std::optional<std::string> take_element(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of("{}, \t\r\n"), rest.size()));
  const bool is_quoted = take(rest, "\"");
  const std::string_view ends = is_quoted ? "\"" : ",}";
  std::string element;
  for (; !rest.empty() && ends.find(rest[0]) == std::string_view::npos; rest.remove_prefix(1)) {
    if (rest[0] == '\\' && rest.size() > 1) rest.remove_prefix(1);
    element += rest[0];
  }
  if (take(rest, "\"")) return element;
  element = trim(element);
  if (element.empty() || ascii_lower(element) == "null") return {};
  return element;
}

/// Quoted only where the server would quote it, since `drift` compares arrays by their text.
std::string spelt_as_element(std::string text) {
  if (!text.empty() && ascii_lower(text) != "null" && text.find_first_of("{},\"\\ \t\n\r\v\f") == std::string::npos) {
    return text;
  }
  replace_all(text, "\\", "\\\\");
  replace_all(text, "\"", "\\\"");
  return '"' + text + '"';
}

/// Absent if it is or holds an object. It goes token by token, as a parser would round long numbers.
std::optional<std::string> array_from_json(std::string_view json, bool holds_truths) {
  std::string array;
  while (!json.empty()) {
    // MySQL's strings and numbers end where JSON's do.
    const sql::Token token = sql::take_token(sql::Dialect::mysql, json);
    const std::string_view text = token.text;
    if (text == "{") return {};
    if (token.kind == sql::Token::Kind::string) {
      const auto decoded = nlohmann::json::parse(text, nullptr, false);
      if (!decoded.is_string()) return {};
      array += spelt_as_element(decoded.get<std::string>());
    } else if (text == "[" || text == "]") {
      array += text == "[" ? '{' : '}';
    } else if (text == "null") {
      array += "NULL";
    } else if (!token.is_blank()) {
      array += holds_truths && (text == "true" || text == "false") ? text.substr(0, 1) : text;
    }
  }
  return array;
}

/// Whether `text` is like "1 year 2 mons 3 days 04:05:06", with nothing finer than a type such as `interval day` keeps.
bool fits_interval_fields(std::string_view text, std::string_view type) {
  constexpr std::array<std::string_view, 5> fields{"year", "mon", "day", "hour", "min"};
  constexpr size_t hours = 3;
  const auto rank = [&](std::string_view word) -> size_t {
    return std::ranges::find_if(fields, [&](auto field) { return word.starts_with(field); }) - fields.begin();
  };
  const size_t finest = rank(type.substr(type.rfind(' ') + 1));
  if (finest == fields.size()) return true;
  const std::vector<std::string> words = split(ascii_lower(trim(text)), ' ');
  for (size_t at = 0; at < words.size(); ++at) {
    const std::vector<std::string> clock = split(words[at], ':');
    if (clock.size() < 2) {
      const bool is_number = parse_integer(words[at++]).has_value();
      if (!is_number || at == words.size() || rank(words[at]) > finest) return false;
      continue;
    }
    for (size_t part = 0; part < clock.size(); ++part) {
      const char* allowed = hours + part > finest ? "+-0" : "+-0123456789";
      if (clock[part].find_first_not_of(allowed) != std::string::npos) return false;
    }
  }
  return true;
}

}  // namespace

Fitter::Fitted Fitter::fit_boolean() {
  const auto truth = read_boolean(value_.view());
  if (!truth) return refuse("is neither true nor false");
  const std::string_view stored = Value::boolean(*truth).view();
  return spelt_as(stored, stored);
}

// An interval, say, in which only seconds have decimals.
Fitter::Fitted Fitter::fit_parsed() {
  if (column_.places == TableColumn::unlimited) return fit_text();
  std::string_view rest = value_.view();
  if (!fits_interval_fields(rest, column_.type)) return refuse("would be rounded, or is not like 1 day 02:00:00");
  for (size_t point = 0; (point = rest.find('.')) != std::string_view::npos;) {
    rest.remove_prefix(point + 1);
    if (take_digits(rest).find_last_not_of('0') + 1 > column_.places) return refuse("would be rounded");
  }
  return fit_text();
}

// The server would cut and round its elements as it does any value.
Fitter::Fitted Fitter::fit_array() {
  // In an array of JSON, a string could be an element or the text of one.
  if (value_.kind == Kind::json && column_.element->family != Family::json) {
    const auto array = array_from_json(value_.view(), column_.element->family == Family::boolean);
    if (array) value_ = arena_.copy(Kind::text, *array);
  }
  std::string_view rest = value_.view();
  if (value_.kind == Kind::json || rest.find('{') == std::string_view::npos) {
    return refuse("is not an array like {1,2}");
  }
  // Its bounds may come first.
  rest.remove_prefix(rest.find('{'));
  Arena scratch;
  Fitter fitter(*column_.element, false, scratch);
  while (!rest.empty()) {
    const std::optional<std::string> element = take_element(rest);
    if (!element || element->empty() || fitter.fit(Value::of(Kind::text, *element))) continue;
    return refuse(keep(fmt::format("has an element that {}", fitter.fault_)));
  }
  return fit_text();
}

// An infinite one, or one that is before the year 1 or after 9999.
Fitter::Fitted Fitter::fit_far_moment() {
  const std::string_view text = value_.view();
  if (text == "infinity" || text == "-infinity") return sql::Param(text);
  std::string_view rest = text.ends_with(" BC") ? text.substr(0, text.size() - 3) : text;
  const size_t year_digits = take_digits(rest).size();
  const auto moment = Moment::parse(fmt::format("2000{}", rest));
  // It is sent as it is, and a column without a zone would ignore an offset.
  const bool is_unmoved = moment && (rest.size() == 6 || rest.find(moment->time) == 7);
  if (year_digits < 4 || !is_unmoved) return refuse(not_a_date);
  if (column_.family == Family::date && rest.size() > 6) return refuse("would lose its time of day");
  return moment->fraction.size() > column_.places ? refuse("would lose decimals of its second") : sql::Param(text);
}

}  // namespace sluice::connectors::tables
