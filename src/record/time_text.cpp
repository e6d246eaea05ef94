#include "record/time_text.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/error.h"
#include "base/text.h"
#include "record/number_text.h"
#include "record/time_names.h"

namespace sluice {
namespace {

namespace chrono = std::chrono;

constexpr std::string_view numeric_fields = "YymdejHIMS";

/// What a field that stands for several others means, or "".
std::string_view expansion_of(char field) {
  switch (field) {
    case 'F': return "%Y-%m-%d";
    case 'D': return "%m/%d/%y";
    case 'T': return "%H:%M:%S";
    case 'R': return "%H:%M";
    default: return {};
  }
}

/// Takes the letter after a "%". The flag of "%-d" changes nothing, as leading zeros are optional anyway.
char take_field(std::string_view& format) {
  if (format.starts_with('-')) format.remove_prefix(1);
  if (format.empty()) return '\0';
  const char field = format.front();
  format.remove_prefix(1);
  return field;
}

std::string fields_of(std::string_view format) {
  std::string fields;
  for (size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%')) {
    format.remove_prefix(at + 1);
    const char field = take_field(format);
    fields += expansion_of(field).empty() ? std::string(1, field) : fields_of(expansion_of(field));
  }
  return fields;
}

/// One attempt to read a text. The C library's would take "27" for a year and February 30 for a date.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool match(std::string_view format) {
    bool follows_number = false;
    while (!format.empty()) {
      const char letter = format.front();
      format.remove_prefix(1);
      const char field = letter == '%' ? take_field(format) : '\0';
      // Numbers that touch must have their full width, or "2027111" could be two dates.
      const bool touches = follows_number || (format.size() > 1 && format[0] == '%' && is_numeric(format[1]));
      if (letter == '%' ? !read_field(field, touches) : !(letter == ' ' ? spaces() : word({&letter, 1}))) return false;
      if (field == 'S' && format.find("%f") == std::string_view::npos) optional_fraction();
      follows_number = is_numeric(field);
    }
    return true;
  }

  /// "Sunday, 31st Jan 2027", "January 31, 2027", "31-JAN-2027".
  bool match_words() {
    if (name(weekday_names, weekday_)) punctuation();
    const bool month_first = month_name();
    if (month_first) punctuation();
    if (!number(day_, 1, 2)) return false;
    const bool is_ordinal = word("st") || word("nd") || word("rd") || word("th");
    if (!punctuation() && month_first && !is_ordinal) return false;
    if (!month_first && !month_name()) return false;
    punctuation();
    return number(year_, 4, 4);
  }

  /// Reads any time and zone that follow, and checks that the whole is a real moment.
  std::optional<Moment> finish() {
    if (!rest_.empty() && !has_time_ && !time_of_day()) return std::nullopt;
    spaces();
    if (!rest_.empty() && !offset_) zone();
    if (!rest_.empty() || year_ < 1 || hour_ > 23 || minute_ > 59 || second_ > 59) return std::nullopt;
    if (afternoon_ && (hour_ < 1 || hour_ > 12)) return std::nullopt;
    const int hour = afternoon_ ? hour_ % 12 + (*afternoon_ ? 12 : 0) : hour_;

    const chrono::year year(year_);
    const chrono::year_month_day date =
        day_of_year_ ? chrono::year_month_day(chrono::local_days(year / 1 / 1) + chrono::days(day_ - 1))
                     : year / month_ / day_;
    if (!date.ok() || date.year() != year) return std::nullopt;
    const chrono::local_days day(date);
    if (weekday_ != 0 && chrono::weekday(day) != chrono::weekday(weekday_ - 1)) return std::nullopt;
    return Moment{day + chrono::seconds(hour * 3600 + minute_ * 60 + second_), fraction_, offset_, has_time_};
  }

 private:
  static bool is_numeric(char field) { return numeric_fields.find(field) != std::string_view::npos; }

  bool read_field(char field, bool full_width) {
    const size_t least = full_width ? 2 : 1;
    switch (field) {
      case 'Y': return number(year_, 4, 4);
      case 'y': return short_year();
      case 'm': return number(month_, least, 2);
      case 'e':
      case 'd': return number(day_, least, 2);
      case 'j': return day_of_year_ = number(day_, full_width ? 3 : 1, 3);
      case 'b':
      case 'B': return month_name();
      case 'a':
      case 'A': return name(weekday_names, weekday_);
      case 'H':
      case 'I': return has_time_ = number(hour_, least, 2);
      case 'M': return number(minute_, 2, 2);
      case 'S': return number(second_, 2, 2);
      case 'f': return fraction();
      case 'p': return half_of_day();
      case 'z': return zone();
      case '%': return word("%");
      default: return match(expansion_of(field));
    }
  }

  bool time_of_day() {
    word(",");
    if (!word("T") && !spaces()) return false;
    const Scanner start = *this;
    if (!match("%H:%M") || (word(":") && !match("%S"))) {
      *this = start;
      return match("%H%M%S");
    }
    spaces();
    half_of_day();
    return true;
  }

  bool zone() {
    const std::string_view start = rest_;
    const bool named = word("Z") || word("UTC") || word("GMT");
    const int sign = word("+") ? 1 : word("-") || word("\u2212") ? -1 : 0;
    int hours = 0;
    int minutes = 0;
    bool valid = sign == 0 ? named : number(hours, 2, 2);
    if (sign != 0 && (word(":") || at_digit())) valid = valid && number(minutes, 2, 2);
    if (!valid || hours > 18 || minutes > 59) {
      rest_ = start;
      return false;
    }
    offset_ = chrono::minutes(sign * (hours * 60 + minutes));
    return true;
  }

  bool short_year() {
    if (!number(year_, 2, 2)) return false;
    year_ += year_ < 69 ? 2000 : 1900;
    return true;
  }

  bool half_of_day() {
    if (word("pm") || word("p.m."))
      afternoon_ = true;
    else if (word("am") || word("a.m."))
      afternoon_ = false;
    return afternoon_.has_value();
  }

  void optional_fraction() {
    if (rest_.size() > 1 && is_digit(rest_[1]) && (word(".") || word(","))) fraction();
  }

  bool fraction() {
    fraction_ = {rest_.begin(), std::ranges::find_if_not(rest_, is_digit)};
    rest_.remove_prefix(fraction_.size());
    return !fraction_.empty();
  }

  bool month_name() {
    if (!word("sept")) return name(month_names, month_);
    word("ember");
    month_ = 9;
    return true;
  }

  /// A name in full or by three letters. `place` counts from 1.
  bool name(std::span<const std::string_view> names, int& place) {
    const auto found = std::ranges::find_if(names, [&](auto full) { return word(full) || word(full.substr(0, 3)); });
    if (found != names.end()) place = static_cast<int>(found - names.begin()) + 1;
    return found != names.end();
  }

  bool number(int& value, size_t least, size_t most) {
    size_t count = 0;
    for (value = 0; count < most && at_digit(); ++count, rest_.remove_prefix(1)) value = value * 10 + (rest_[0] - '0');
    return count >= least;
  }

  bool word(std::string_view wanted) {
    if (rest_.size() < wanted.size() || strncasecmp(rest_.data(), wanted.data(), wanted.size()) != 0) return false;
    rest_.remove_prefix(wanted.size());
    return true;
  }

  bool spaces() {
    const size_t before = rest_.size();
    while (word(" ") || word("\u00A0") || word("\u202F")) continue;
    return rest_.size() < before;
  }

  bool punctuation() {
    const bool marked = word(",") || word("-") || word("/") || word(".");
    return spaces() || marked;
  }

  [[nodiscard]] bool at_digit() const { return !rest_.empty() && is_digit(rest_[0]); }

  std::string_view rest_;
  int year_ = 0, month_ = 0, day_ = 0, weekday_ = 0, hour_ = 0, minute_ = 0, second_ = 0;
  bool day_of_year_ = false;
  bool has_time_ = false;
  std::optional<bool> afternoon_;
  std::string_view fraction_;
  std::optional<chrono::seconds> offset_;
};

/// The two digits at `at`, or a number too large for any field.
unsigned pair_at(std::string_view text, size_t at) {
  return is_digit(text[at]) && is_digit(text[at + 1]) ? (text[at] - '0') * 10 + (text[at + 1] - '0') : 10000;
}

}  // namespace

bool is_plain_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return false;
  const unsigned year = pair_at(text, 0) * 100 + pair_at(text, 2);
  const unsigned month = pair_at(text, 5);
  const unsigned day = pair_at(text, 8);
  if (year - 1 >= 9999 || month - 1 >= 12 || day - 1 >= 31) return false;
  return day <= 28 || (chrono::year(static_cast<int>(year)) / chrono::month(month) / chrono::day(day)).ok();
}

bool is_plain_timestamp(std::string_view text) {
  if (text.ends_with('Z')) text.remove_suffix(1);
  if (text.size() < 19 || text[10] != ' ' || text[13] != ':' || text[16] != ':') return false;
  const bool ends_well =
      text.size() == 19 || (text.size() > 20 && text[19] == '.' && std::ranges::all_of(text.substr(20), is_digit));
  return ends_well && pair_at(text, 11) < 24 && pair_at(text, 14) < 60 && pair_at(text, 17) < 60 &&
         is_plain_date(text.substr(0, 10));
}

std::optional<Moment> read_moment(std::string_view text, std::string_view format) {
  Scanner scanner(text);
  return scanner.match(format) ? scanner.finish() : std::nullopt;
}

std::optional<Moment> read_moment(std::string_view text) {
  for (const std::string_view format : {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%b-%d"}) {
    if (auto moment = read_moment(text, format)) return moment;
  }
  // In these centuries, eight digits cannot be a recent date with the year last.
  if (text.starts_with("19") || text.starts_with("20")) {
    if (auto moment = read_moment(text, "%Y%m%d")) return moment;
  }
  Scanner scanner(text);
  return scanner.match_words() ? scanner.finish() : std::nullopt;
}

void check_time_format(std::string_view format) {
  const std::string fields = fields_of(format);
  const auto count = [&](std::string_view letters) {
    return std::ranges::count_if(fields, [&](char field) { return letters.find(field) != std::string_view::npos; });
  };
  const auto refuse = [&](std::string_view why) { fail("the pattern {} {}", quoted_value(format), why); };
  if (count("YymdejbBaAHIMSfpz%") != std::ssize(fields)) {
    refuse("has an unknown field. The fields are %Y %y %m %b %B %d %e %j %a %A %H %I %p %M %S %f %z %F %D %T %R");
  }
  if (count("Yy") != 1 || count("mbBj") != 1 || count("dej") != 1) {
    refuse(R"(needs one year, one month and one day, as in "%m/%d/%Y")");
  }
  if (count("HI") > 1 || count("M") > count("HI") || count("S") > count("M") || count("f") > count("S")) {
    refuse(R"(needs the parts of its time once each, from the hour down, as in "%H:%M:%S")");
  }
  if (count("I") != count("p")) refuse("needs %I and %p together, or %H alone");
}

std::string date_text(const Moment& moment) {
  if (moment.day() < chrono::local_days(chrono::year(1) / 1 / 1) ||
      moment.day() > chrono::local_days(chrono::year(9999) / 12 / 31)) {
    fail("the date is outside the years 1 to 9999");
  }
  const chrono::year_month_day date(moment.day());
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

std::string timestamp_text(const Moment& moment) {
  const Moment shown{moment.clock - moment.offset.value_or(chrono::seconds(0))};
  const chrono::hh_mm_ss time(shown.clock - shown.day());
  return fmt::format("{} {:02}:{:02}:{:02}{}{}{}", date_text(shown), time.hours().count(), time.minutes().count(),
                     time.seconds().count(), moment.fraction.empty() ? "" : ".", moment.fraction,
                     moment.offset ? "Z" : "");
}

}  // namespace sluice
