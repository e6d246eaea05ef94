#include "connectors/tables/moment.h"
#include "connectors/tables/number.h"
#include "expr/decimal.h"
#include "fuzz/target.h"
#include "record/number_text.h"
#include "record/time_text.h"

namespace sluice::fuzz {
namespace {

/// Two numbers as people write them, and the decimal mark.
void read_numbers(const std::string& input) {
  namespace decimal = expr::decimal;
  const Texts lines = lines_of(input, 3);
  const std::string mark = lines[2] == "," || lines[2] == "." ? lines[2] : "";
  const auto read = [&](const std::string& text) {
    const NumberReading whole = read_integer(text, mark);
    require(!whole.fault.empty() || is_plain_integer(whole.text), "an integer comes plain");
    const NumberReading number = read_decimal(text, mark);
    if (!number.fault.empty()) fail("refused");
    require(is_plain_decimal(number.text), "a decimal comes plain");
    return number.text;
  };
  const std::string left = read(lines[0]);
  const std::string right = read(lines[1]);
  const std::string difference = decimal::subtract(left, right);
  require(decimal::compare(decimal::add(difference, right), left) == 0, "adding undoes subtracting");
  require((decimal::compare(left, right) < 0) == (decimal::compare(difference, "0") < 0),
          "order follows the difference");
  require(decimal::compare(decimal::remainder(decimal::multiply(left, "7"), left), "0") == 0,
          "a multiple leaves nothing");
  require(is_plain_decimal(decimal::divide(left, right)), "a quotient comes plain");
  require(is_plain_decimal(decimal::round(left, 2, decimal::Rounding::down)), "a rounded number comes plain");
}

const Listed numbers("numbers", read_numbers, {"-1,234.50\n+7e-3\n.", "1.234,5\n12\n,"});

/// A date or timestamp, and perhaps its pattern.
void read_time(const std::string& input) {
  const Texts lines = lines_of(input, 2);
  if (!lines[1].empty()) check_time_format(lines[1]);
  const Moment moment = accepted(lines[1].empty() ? read_moment(lines[0]) : read_moment(lines[0], lines[1]));
  require(is_plain_date(date_text(moment)), "a date comes plain");
  const std::string text = timestamp_text(moment);
  require(is_plain_timestamp(text), "a timestamp comes plain");
  require(surely([&] { return timestamp_text(accepted(read_moment(text))); }) == text, "a timestamp reads back");
}

const Listed times("times", read_time,
                   {"2027-01-31T14:05:00.250+05:30", "31 Jan 2027 2:05 PM", "1/31/2027 14:05\n%m/%d/%Y %H:%M"});

/// As loads read them, to see whether they fit a column.
void read_column_value(const std::string& input) {
  namespace tables = connectors::tables;
  if (const auto number = tables::Number::parse(input)) {
    static_cast<void>(number->as_integer());
    static_cast<void>(number->as_real<double>());
    if (number->whole_digits() > 1000 || number->places() > 1000) return;
    require(tables::Number::parse(number->plain()) == number, "a number reads back");
  } else if (const auto moment = tables::Moment::parse(input)) {
    static_cast<void>(moment->text(moment->fraction.size()));
  } else {
    const tables::Moment time = accepted(tables::Moment::parse_time(input));
    static_cast<void>(time.text(time.fraction.size()));
  }
}

const Listed column_values("column_values", read_column_value,
                           {" -012.500e+3", "2027-01-31T14:05:00.5-06:00", "-838:59:59.5"});

}  // namespace
}  // namespace sluice::fuzz
