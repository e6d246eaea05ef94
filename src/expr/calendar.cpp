#include "expr/calendar.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "record/number_text.h"

namespace sluice::expr {
namespace {

namespace chrono = std::chrono;

const cctz::time_zone& job_zone(Call& call) {
  return call.cached<cctz::time_zone>('z', "", [&] {
    if (!is_time_zone(call.context.timezone)) fail("unknown time zone \"{}\"", call.context.timezone);
    auto zone = std::make_shared<cctz::time_zone>();
    cctz::load_time_zone(call.context.timezone, zone.get());
    return zone;
  });
}

chrono::sys_seconds instant_of(Call& call, const Moment& moment) {
  const chrono::seconds shown = moment.clock.time_since_epoch();
  if (moment.offset) return chrono::sys_seconds(shown - *moment.offset);
  return job_zone(call).lookup(cctz::civil_second() + shown.count()).pre;
}

std::string_view significant(std::string_view fraction) {
  return fraction.substr(0, fraction.find_last_not_of('0') + 1);
}

}  // namespace

Moment run_time(const Call& call) {
  const auto seconds = chrono::floor<chrono::seconds>(call.context.now).time_since_epoch();
  return {.clock = chrono::local_seconds(seconds), .offset = chrono::seconds(0), .has_time = true};
}

Moment moment_of(const Call& call, std::string_view text, std::string_view source) {
  if (text == "now") return run_time(call);
  if (const auto moment = read_moment(trim_cell(text))) return *moment;
  fail(
      "{} is {}, which is not a real date with one meaning. Declare the column's type in `types`, with a "
      "`date_format`, or use parse_date()",
      source, call.show(text));
}

bool is_unsortable_date(std::string_view text) {
  constexpr size_t iso_size = 10;
  if (text.size() < 6 || is_plain_date(text.substr(0, iso_size)) || is_plain_decimal(text)) return false;
  if (!is_digit(text[0])) return is_digit(text.back()) && read_moment(text);
  const auto reads = [&](const char* format) { return read_moment(text, format).has_value(); };
  constexpr std::array formats{"%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y",
                               "%m-%d-%Y", "%d-%m-%Y", "%d.%m.%Y", "%d-%b-%y"};
  return read_moment(text) || std::ranges::any_of(formats, reads);
}

Moment to_local(Call& call, const Moment& moment) {
  if (!moment.offset) return moment;
  const cctz::civil_second shown = cctz::convert(instant_of(call, moment), job_zone(call));
  return {chrono::local_seconds(chrono::seconds(shown - cctz::civil_second())), moment.fraction, {}, moment.has_time};
}

Moment to_utc(Call& call, const Moment& moment) {
  return {chrono::local_seconds(instant_of(call, moment).time_since_epoch()), moment.fraction, chrono::seconds(0),
          true};
}

int compare_moments(Call& call, const Moment& left, const Moment& right) {
  const auto key = [&](const Moment& moment) {
    return std::pair((left.offset || right.offset ? to_utc(call, moment) : moment).clock, significant(moment.fraction));
  };
  const auto order = key(left) <=> key(right);
  return std::is_lt(order) ? -1 : std::is_gt(order) ? 1 : 0;
}

Datum keep_moment(Call& call, const Moment& moment) {
  return call.keep(moment.has_time ? timestamp_text(moment) : date_text(moment));
}

std::string format_moment(Call& call, const Moment& moment, std::string_view format) {
  // A clock time is shown as it is, even in the hour that the zone skips.
  const bool names_zone = std::ranges::any_of(std::array{"%z", "%Z", "%Ez", "%s"}, [&](const char* field) {
    return format.find(field) != std::string_view::npos;
  });
  const chrono::sys_seconds clock(moment.clock.time_since_epoch());
  if (!moment.offset && !names_zone) return cctz::format(std::string(format), clock, cctz::utc_time_zone());
  return cctz::format(std::string(format), instant_of(call, moment), job_zone(call));
}

}  // namespace sluice::expr
