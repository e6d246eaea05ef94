#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "expr/calendar.h"
#include "expr/function.h"
#include "record/number_text.h"

namespace sluice::expr {
namespace {

namespace chrono = std::chrono;

constexpr int64_t day_seconds = 86'400;

/// A unit is some months or some seconds.
struct Unit {
  std::string_view name;
  int64_t months;
  int64_t seconds;

  /// The others follow the calendar, so that a day is still a day when the clocks change.
  [[nodiscard]] bool is_elapsed_time() const { return months == 0 && seconds < day_seconds; }
};

constexpr std::array<Unit, 7> units{{{"year", 12, 0},
                                     {"month", 1, 0},
                                     {"week", 0, 7 * day_seconds},
                                     {"day", 0, day_seconds},
                                     {"hour", 0, 3600},
                                     {"minute", 0, 60},
                                     {"second", 0, 1}}};

Unit unit_named(std::string_view written) {
  std::string name = fold_name(written);
  if (name.ends_with('s')) name.pop_back();
  const auto* unit = std::ranges::find(units, name, &Unit::name);
  if (unit == units.end())
    fail("{} is none of the units year, month, week, day, hour, minute and second", quoted_value(written));
  return *unit;
}

Moment argument(const Call& call, size_t index) { return moment_of(call, call.text(index)); }
chrono::year_month_day local_date(Call& call) {
  return {chrono::year_month_day(to_local(call, argument(call, 0)).day())};
}

/// A day that the month lacks becomes its last.
Moment add_months(Moment moment, int64_t months) {
  chrono::year_month_day date = chrono::year_month_day(moment.day()) + chrono::months(months);
  if (!date.ok()) date = date.year() / date.month() / chrono::last;
  moment.clock += chrono::local_days(date) - moment.day();
  return moment;
}

Datum date_add(Call& call) {
  constexpr int64_t most_years = 10'000;
  const Moment start = argument(call, 0);
  const int64_t count = call.integer(1);
  const Unit unit = unit_named(call.text(2));
  const int64_t most = unit.months != 0 ? most_years * 12 / unit.months : most_years * 366 * day_seconds / unit.seconds;
  if (count > most || count < -most) fail("the date is outside the years 1 to 9999");
  if (unit.is_elapsed_time() && !start.has_time) fail("a date has no {}s to add to. CAST it AS timestamp", unit.name);
  Moment moved = add_months(unit.is_elapsed_time() ? start : to_local(call, start), count * unit.months);
  moved.clock += chrono::seconds(count * unit.seconds);
  return keep_moment(call, start.offset ? to_utc(call, moved) : moved);
}

int64_t whole_units(Call& call, Moment start, Moment end, const Unit& unit) {
  if (compare_moments(call, start, end) > 0) return -whole_units(call, end, start, unit);
  const auto view = unit.is_elapsed_time() && (start.offset || end.offset) ? to_utc : to_local;
  start = view(call, start);
  end = view(call, end);
  const auto falls_short = [&](const Moment& reached) { return compare_moments(call, reached, end) > 0 ? 1 : 0; };
  if (unit.months == 0) {
    return ((end.clock - start.clock).count() - falls_short({end.clock, start.fraction, end.offset})) / unit.seconds;
  }
  const chrono::year_month_day first(start.day());
  const chrono::year_month_day last(end.day());
  const int64_t months = (last.year() / last.month() - first.year() / first.month()).count();
  const bool incomplete = first.day() > last.day() || falls_short(add_months(start, months)) != 0;
  return (months - (incomplete ? 1 : 0)) / unit.months;
}

Datum date_diff(Call& call) {
  return Datum::of(whole_units(call, argument(call, 0), argument(call, 1), unit_named(call.text(2))));
}

Datum age(Call& call) {
  const auto day_of = [&](const Moment& moment) { return Moment{to_local(call, moment).day()}; };
  const Moment on = call.size() > 1 ? argument(call, 1) : run_time(call);
  return Datum::of(whole_units(call, day_of(argument(call, 0)), day_of(on), units[0]));
}

template <auto Spell>
Datum parse(Call& call) {
  const std::string_view text = trim_cell(call.text(0));
  if (text.empty()) return Datum::null();
  const auto moment = read_moment(text, call.text(1));
  if (!moment) fail("{} is not a real date in the form {}", call.show(text), quoted_value(call.text(1)));
  return call.keep(Spell(*moment));
}

constexpr std::string_view sqlite_form = "%Y-%m-%d %H:%M:%f";

/// The value that SQLite's date functions start from, in a form that they cannot misread.
std::string starting_time(Call& call, std::string_view text, std::string_view first_modifier) {
  const bool says_number = first_modifier == "unixepoch" || first_modifier == "julianday" || first_modifier == "auto";
  const bool is_julian_day =
      is_plain_decimal(text) && std::min(text.find('.'), text.size()) == 7 && text.starts_with("24");
  const bool is_time_of_day = text.size() > 2 && text[2] == ':';
  if (says_number ? is_plain_decimal(text) : is_julian_day || is_time_of_day) return std::string(text);
  return timestamp_text(moment_of(call, text));
}

/// SQLite's strftime, but with the run's time and the job's zone, and an error where that would give NULL.
Datum sqlite_time(Call& call, std::string_view format, size_t first) {
  const std::string_view text = call.size() > first ? trim_cell(call.text(first)) : "now";
  if (text.empty()) return Datum::null();
  std::string time = starting_time(call, text, call.size() > first + 1 ? fold_name(call.text(first + 1)) : "");
  const auto apply = [&](std::string_view form, std::string_view modifier) {
    auto result = call.sqlite_strftime(form, time, modifier);
    if (!result) {
      fail("SQLite's date functions cannot take {} with the format {} and the modifier {}", call.show(text),
           call.show(form), call.show(modifier));
    }
    return std::move(*result);
  };
  for (size_t i = first + 1; i < call.size(); ++i) {
    const std::string modifier = fold_name(call.text(i));
    if (modifier == "utc") {
      time = timestamp_text(to_utc(call, moment_of(call, time)));
    } else if (modifier == "localtime") {
      time = timestamp_text(to_local(call, moment_of(call, apply(sqlite_form, "+0 days") + 'Z')));
    } else {
      time = apply(sqlite_form, modifier);
    }
  }
  return call.keep(apply(format, "+0 days"));
}

Function part(std::string_view name, Datum (*body)(Call&)) {
  return {.name = name, .parameters = "d", .result = Type::integer, .body = body, .small = true};
}

}  // namespace

std::vector<Function> date_functions() {
  constexpr auto check_unit = [](Literals literals) { unit_named(*literals[2]); };
  constexpr auto check_format = [](Literals literals) { check_time_format(*literals[1]); };
  return {
      {"_date", "d", Type::date, [](Call& call) { return call.keep(date_text(to_local(call, argument(call, 0)))); }},
      {"_timestamp", "d", Type::timestamp, [](Call& call) { return call.keep(timestamp_text(argument(call, 0))); }},
      {"today", "", Type::date, [](Call& call) { return call.keep(date_text(to_local(call, run_time(call)))); }},
      {"now", "", Type::timestamp, [](Call& call) { return keep_moment(call, run_time(call)); }},
      {"parse_date", "tl", Type::date, parse<date_text>, check_format},
      {"parse_timestamp", "tl", Type::timestamp, parse<timestamp_text>, check_format},
      {"format_date", "dl", Type::text,
       [](Call& call) { return call.keep(format_moment(call, argument(call, 0), call.text(1))); },
       [](Literals literals) {
         if (literals[1]->find('%') == std::string::npos)
           fail("format_date() takes a strftime pattern, such as '%m/%d/%Y'");
       }},
      {"date_add", "dil", {}, date_add, check_unit},
      {"date_diff", "ddl", Type::integer, date_diff, check_unit},
      {"age", "d?d", Type::integer, age},
      part("year", [](Call& call) { return Datum::of(static_cast<int>(local_date(call).year())); }),
      part("month", [](Call& call) { return Datum::of(static_cast<unsigned>(local_date(call).month())); }),
      part("day", [](Call& call) { return Datum::of(static_cast<unsigned>(local_date(call).day())); }),
      {"date", "?t*", Type::date, [](Call& call) { return sqlite_time(call, "%Y-%m-%d", 0); }},
      {"time", "?t*", Type::text, [](Call& call) { return sqlite_time(call, "%H:%M:%S", 0); }},
      {"datetime", "?t*", Type::timestamp, [](Call& call) { return sqlite_time(call, "%Y-%m-%d %H:%M:%S", 0); }},
      {"julianday", "?t*", Type::decimal, [](Call& call) { return sqlite_time(call, "%J", 0); }},
      {"unixepoch", "?t*", Type::integer, [](Call& call) { return sqlite_time(call, "%s", 0); }},
      {"strftime", "t*", Type::text, [](Call& call) { return sqlite_time(call, call.text(0), 1); }},
  };
}

}  // namespace sluice::expr
