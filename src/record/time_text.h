#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

/// Dates and times as people write them.
namespace sluice {

/// A date, perhaps with a time of day.
struct Moment {
  /// What a calendar and clock would show.
  std::chrono::local_seconds clock;
  /// The digits after the seconds, as written. They point into the text that was read.
  std::string_view fraction;
  /// How far the clock is ahead of UTC, if that is known.
  std::optional<std::chrono::seconds> offset;
  bool has_time = false;

  [[nodiscard]] std::chrono::local_days day() const { return std::chrono::floor<std::chrono::days>(clock); }
  [[nodiscard]] bool is_midnight() const {
    return clock == day() && fraction.find_first_not_of('0') == std::string_view::npos;
  }
};

/// Whether `text` is a real date or timestamp in the form that record/schema.h states.
bool is_plain_date(std::string_view text);
bool is_plain_timestamp(std::string_view text);

/// Reads the spellings that have one meaning: the year first, or the month as a word.
std::optional<Moment> read_moment(std::string_view text);

/// Reads by a `strftime` pattern that passed `check_time_format`. A time may follow a pattern that has none.
std::optional<Moment> read_moment(std::string_view text, std::string_view format);

/// Throws unless `format` gives a whole date, with fields that `read_moment` knows.
void check_time_format(std::string_view format);

/// The forms that record/schema.h states. They throw if the year is not between 1 and 9999.
std::string date_text(const Moment& moment);
std::string timestamp_text(const Moment& moment);

}  // namespace sluice
