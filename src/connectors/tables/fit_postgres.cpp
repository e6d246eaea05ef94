#include <algorithm>

#include "base/ascii.h"
#include "base/text.h"
#include "connectors/tables/fit.h"
#include "connectors/tables/moment.h"
#include "record/number_text.h"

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
  for (size_t point = 0; (point = rest.find('.')) != std::string_view::npos;) {
    rest.remove_prefix(point + 1);
    if (take_digits(rest).find_last_not_of('0') + 1 > column_.places) return refuse("would be rounded");
  }
  return fit_text();
}

// The server would cut and round its elements as it does any value.
Fitter::Fitted Fitter::fit_array() {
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
