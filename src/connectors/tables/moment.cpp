#include "connectors/tables/moment.h"

#include <fmt/format.h>

#include <chrono>

#include "base/text.h"

namespace sluice::connectors::tables {
namespace {

namespace chrono = std::chrono;

/// Reads fields from the front of some text. After any mismatch, `is_whole` is false.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool take(std::string_view any_of) {
    if (rest_.empty() || any_of.find(rest_[0]) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(std::string_view any_of) { valid_ = take(any_of) && valid_; }

  std::string_view digits(size_t least, size_t most) {
    size_t count = 0;
    while (count < most && count < rest_.size() && rest_[count] >= '0' && rest_[count] <= '9') ++count;
    valid_ = valid_ && count >= least;
    const std::string_view found = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return found;
  }

  int number(size_t least_digits, size_t most_digits, int highest) {
    const int64_t value = parse_integer(digits(least_digits, most_digits)).value_or(0);
    valid_ = valid_ && value <= highest;
    return static_cast<int>(value);
  }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool is_whole() const { return valid_ && at_end(); }

 private:
  std::string_view rest_;
  bool valid_ = true;
};

/// Reads what follows the hours.
chrono::seconds read_minutes(Scanner& scanner, std::string& fraction) {
  scanner.expect(":");
  const chrono::minutes minutes(scanner.number(2, 2, 59));
  if (!scanner.take(":")) return minutes;
  const chrono::seconds seconds(scanner.number(2, 2, 59));
  if (scanner.take(".")) fraction = scanner.digits(1, std::string_view::npos);
  fraction.resize(fraction.find_last_not_of('0') + 1);
  return minutes + seconds;
}

chrono::minutes read_offset(Scanner& scanner) {
  if (scanner.at_end() || scanner.take("Zz")) return {};
  const int sign = scanner.take("-") ? -1 : 1;
  if (sign > 0) scanner.expect("+");
  const chrono::hours hours(scanner.number(2, 2, 23));
  if (scanner.at_end()) return sign * hours;
  scanner.take(":");
  return sign * (hours + chrono::minutes(scanner.number(2, 2, 59)));
}

std::string clock_text(chrono::seconds time) {
  const chrono::hh_mm_ss parts(time);
  return fmt::format("{:02}:{:02}:{:02}", parts.hours().count(), parts.minutes().count(), parts.seconds().count());
}

}  // namespace

std::optional<Moment> Moment::parse(std::string_view text) {
  Scanner scanner(text);
  const chrono::year year(scanner.number(4, 4, 9999));
  scanner.expect("-");
  const int month = scanner.number(2, 2, 12);
  scanner.expect("-");
  const int day = scanner.number(2, 2, 31);
  chrono::year_month_day date = year / month / day;
  if (month != 0 && day != 0 && !date.ok()) return {};

  Moment moment{.date = std::string(text.substr(0, 10))};
  if (scanner.take("Tt ")) {
    chrono::seconds time = chrono::hours(scanner.number(2, 2, 23));
    time += read_minutes(scanner, moment.fraction);
    if (const chrono::minutes offset = read_offset(scanner); offset.count() != 0) {
      if (!date.ok()) return {};
      const auto instant = chrono::sys_days(date) + time - offset;
      date = chrono::floor<chrono::days>(instant);
      time = instant - chrono::sys_days(date);
      moment.date = fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                                static_cast<unsigned>(date.day()));
    }
    moment.time = clock_text(time);
  }
  if (!scanner.is_whole()) return {};
  return moment;
}

std::optional<Moment> Moment::parse_time(std::string_view text) {
  constexpr int most_hours = 838;
  Scanner scanner(text);
  const std::string sign = scanner.take("-") ? "-" : "";
  const chrono::hours hours(scanner.number(1, 3, most_hours));
  Moment moment;
  moment.time = sign + clock_text(hours + read_minutes(scanner, moment.fraction));
  if (!scanner.is_whole()) return {};
  return moment;
}

std::string Moment::text(size_t places) const {
  std::string spelt = date.empty() ? time : date + " " + time;
  if (places > 0) spelt.append(".").append(fraction).append(places - fraction.size(), '0');
  return spelt;
}

}  // namespace sluice::connectors::tables
