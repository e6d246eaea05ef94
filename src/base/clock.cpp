#include "base/clock.h"

#include <cctz/time_zone.h>

#include <optional>

#include "base/error.h"

namespace sluice {
namespace {

std::optional<cctz::time_zone> find_zone(const std::string& name) {
  cctz::time_zone zone;
  // cctz would also take a path, or this machine's own zone, which differs between workers.
  const bool is_name = !name.empty() && name[0] != '/' && name.find_first_of(".:") == std::string::npos;
  if (!is_name || name == "localtime" || !cctz::load_time_zone(name, &zone)) return std::nullopt;
  return zone;
}

}  // namespace

Instant now() { return std::chrono::floor<Milliseconds>(std::chrono::system_clock::now()); }

std::string format_time(Instant instant, const std::string& format, const std::string& zone) {
  const auto found = find_zone(zone);
  if (!found) fail("unknown time zone \"{}\"", zone);
  return cctz::format(format, instant, *found);
}

std::string iso_time(Instant instant) { return format_time(instant, "%Y-%m-%dT%H:%M:%E3SZ", "UTC"); }

bool is_time_zone(const std::string& name) { return find_zone(name).has_value(); }

}  // namespace sluice
