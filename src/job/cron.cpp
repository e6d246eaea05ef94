#include "job/cron.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/ascii.h"
#include "base/error.h"
#include "base/text.h"
#include "record/time_names.h"

namespace sluice::job {
namespace {

using FieldNames = std::span<const std::string_view>;

constexpr size_t longest_text = 1000;

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> shorthands{{{"@hourly", "0 * * * *"},
                                                                                   {"@daily", "0 0 * * *"},
                                                                                   {"@midnight", "0 0 * * *"},
                                                                                   {"@weekly", "0 0 * * 0"},
                                                                                   {"@monthly", "0 0 1 * *"},
                                                                                   {"@yearly", "0 0 1 1 *"},
                                                                                   {"@annually", "0 0 1 1 *"}}};

struct Field {
  std::string_view name;
  int64_t least;
  int64_t most;
  /// From `least` on.
  FieldNames words;
};

constexpr Field minute_field{"minute", 0, 59, {}};
constexpr Field hour_field{"hour", 0, 23, {}};
constexpr Field day_field{"day of the month", 1, 31, {}};
constexpr Field month_field{"month", 1, 12, month_names};
constexpr Field weekday_field{"day of the week", 0, 7, weekday_names};

std::optional<unsigned> place_among(FieldNames words, std::string_view text) {
  const auto found = std::ranges::find_if(words, [&](auto word) { return text.size() >= 3 && word.starts_with(text); });
  if (found == words.end()) return std::nullopt;
  return static_cast<unsigned>(found - words.begin());
}

int64_t read_value(const Field& field, const std::string& text) {
  if (const auto place = place_among(field.words, text)) return field.least + *place;
  const auto number = parse_integer(text);
  if (!number || *number < field.least || *number > field.most) {
    fail("the {} must be from {} to {}, not {}.", field.name, field.least, field.most, quoted_value(text));
  }
  return *number;
}

std::bitset<60> read_item(const Field& field, const std::string& item) {
  const std::vector<std::string> stepped = split(item, '/');
  const std::vector<std::string> ends = split(stepped.front(), '-');
  const bool has_step = stepped.size() > 1;
  const int64_t step = has_step ? parse_integer(stepped.back()).value_or(0) : 1;
  int64_t first = field.least;
  int64_t last = field.most;
  if (stepped.front() != "*") {
    first = read_value(field, ends.front());
    if (ends.size() > 1 || !has_step) last = read_value(field, ends.back());
    // Sunday is both 0 and 7, so that "fri-sun" rises.
    if (&field == &weekday_field && first > 0 && last == 0) last = field.most;
  }
  if (stepped.size() > 2 || ends.size() > 2 || step <= 0 || first > last) {
    fail("{} is not a value, a rising range or a step for the {}.", quoted_value(item), field.name);
  }
  if (step > field.most + 1) {
    fail(
        "the step in {} is longer than the whole range of the {}. For an interval, write `schedule = {{ every = "
        "\"90m\" }}`.",
        quoted_value(item), field.name);
  }
  std::bitset<60> values;
  for (int64_t value = first; value <= last; value += step) values.set(value);
  return values;
}

std::bitset<60> read_field(const Field& field, const std::string& text) {
  std::bitset<60> values;
  for (const std::string& item : split(text, ',')) values |= read_item(field, item);
  return values;
}

std::vector<std::string> five_fields(std::string_view text) {
  if (text.size() > longest_text) fail("it is longer than the limit of {}.", counted(longest_text, "byte"));
  std::string plain = ascii_lower(trim(text));
  for (const auto& [name, meaning] : shorthands) {
    if (plain == name) plain = meaning;
  }
  for (const char* space : {"\t", "\u00A0"}) replace_all(plain, space, " ");
  std::vector<std::string> parts = split(plain, ' ');
  std::erase(parts, "");
  if (parts.size() != 5) {
    fail(
        "{} is not five fields (minute, hour, day, month, weekday) such as \"0 2 * * *\", nor @hourly, @daily, "
        "@weekly, "
        "@monthly or @yearly. For an interval, write schedule = {{ every = \"15m\", days = \"weekdays\" }}.",
        quoted_value(text));
  }
  return parts;
}

}  // namespace

std::optional<unsigned> weekday_named(std::string_view name) { return place_among(weekday_names, name); }

Cron::Cron(std::string_view text) {
  const std::vector<std::string> parts = five_fields(text);
  text_ = join(parts, " ");
  minutes_ = read_field(minute_field, parts[0]);
  hours_ = read_field(hour_field, parts[1]);
  days_ = read_field(day_field, parts[2]);
  months_ = read_field(month_field, parts[3]);
  weekdays_ = read_field(weekday_field, parts[4]);
  if (weekdays_[7]) weekdays_.set(0);
  either_day_ = !parts[2].starts_with('*') && !parts[4].starts_with('*');
  any_hour_ = parts[1].starts_with('*') || hours_.count() == 24;
}

bool Cron::matches(LocalDay day) const {
  const std::chrono::year_month_day date(day);
  const bool by_date = days_[static_cast<unsigned>(date.day())];
  const bool by_weekday = weekdays_[std::chrono::weekday(day).c_encoding()];
  return months_[static_cast<unsigned>(date.month())] && (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

std::optional<Second> Cron::first_on(LocalDay day, const Zone& zone, Second from) const {
  std::optional<Second> second_time;
  for (int hour = 0; hour < 24; ++hour) {
    const auto time_at = [&](int minute) { return zone.showing(day + std::chrono::minutes((hour * 60) + minute)); };
    if (!hours_[hour] || time_at(59).last < from) continue;
    for (int minute = 0; minute < 60; ++minute) {
      if (!minutes_[minute]) continue;
      const Showing time = time_at(minute);
      if (any_hour_ && time.skipped) continue;
      if (time.first >= from) return std::min(time.first, second_time.value_or(time.first));
      if (any_hour_ && time.last >= from && !second_time) second_time = time.last;
    }
  }
  return second_time;
}

std::optional<Second> Cron::first_in(const Zone& zone, Second from, Second to) const {
  const LocalDay last = zone.day_of(to);
  // A time that is skipped at the end of one day falls on the first second of the next.
  for (LocalDay day = zone.day_of(from - std::chrono::seconds(1)); day <= last; ++day) {
    if (!matches(day)) continue;
    if (const auto time = first_on(day, zone, from)) return *time < to ? time : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace sluice::job
