#include "connectors/tables/cursor_window.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/tables/wall_clock.h"

namespace sluice::connectors::tables {
namespace {

using std::chrono::microseconds;

int64_t position_of(Instant time) { return microseconds(time.time_since_epoch()).count(); }

int64_t start_by_count(const CursorMark& mark, int64_t high, const Overlap& overlap) {
  if (mark.forms != Position::integer) fail("cursor {} holds both numbers and times", quoted_value(mark.column));
  const std::optional<int64_t> count = overlap.as_count(high);
  if (!count) {
    fail("cursor {} holds numbers, so `overlap` must be a count of them, such as 1000", quoted_value(mark.column));
  }
  // One lower is still a number.
  return std::max(high, INT64_MIN + *count + 1) - *count;
}

int64_t start_by_time(const CursorMark& mark, int64_t high, const Overlap& overlap, const std::string& zone) {
  const std::optional<Milliseconds> time = overlap.as_time();
  if (!time) {
    fail("cursor {} holds times, so `overlap` must be a length of time, such as \"10m\"", quoted_value(mark.column));
  }
  const bool has_wall_times = (mark.forms & Position::wall_time) != 0;
  if (has_wall_times && (mark.forms & Position::instant) != 0 && zone != "UTC") {
    fail("cursor {} holds times with a zone and times without, which only a job in UTC can put in order",
         quoted_value(mark.column));
  }
  const std::chrono::sys_time<microseconds> last{microseconds(high)};
  auto start = last - *time;
  if (has_wall_times && start != last) {
    start -= skipped_around(std::chrono::floor<Milliseconds>(start), std::chrono::floor<Milliseconds>(last), zone);
  }
  if ((mark.forms & Position::day) != 0) start = std::chrono::floor<std::chrono::days>(start);
  return start.time_since_epoch().count();
}

}  // namespace

std::optional<int64_t> start_of_overlap(const CursorMark& mark, const Overlap& overlap, const std::string& zone) {
  if (!mark.high) return {};
  return mark.is_time() ? start_by_time(mark, *mark.high, overlap, zone) : start_by_count(mark, *mark.high, overlap);
}

Horizon::Horizon(Instant clock, const std::string& zone)
    : instant_(position_of(clock)), wall_time_(position_of(lowest_shown_from(clock, zone))) {}

}  // namespace sluice::connectors::tables
