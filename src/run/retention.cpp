#include "run/retention.h"

#include <type_traits>

#include "base/text.h"

namespace sluice::run {
namespace {

/// Stands for `retention` in `[zone]`.
constexpr const char* zone_key = "zone";

/// Calls `visit(key, value)` for each setting, where the value is a reference to a duration or a count.
template <class Settings, class Visit>
void for_each_retention(Settings& settings, Visit visit) {
  visit("change_sets", settings.change_sets);
  visit("runs", settings.runs);
  visit("runs_per_job", settings.runs_per_job);
  visit("log", settings.log);
  visit("log_lines_per_job", settings.log_lines_per_job);
  visit("requests", settings.requests);
  visit("dead_tasks", settings.dead_tasks);
  visit("audit", settings.audit);
  visit("fleet", settings.fleet);
  visit(zone_key, settings.undelivered);
}

int64_t amount_of(Milliseconds duration) { return duration.count(); }
int64_t amount_of(int count) { return count; }
std::string amount_text(Milliseconds duration) { return duration_text(duration); }
std::string amount_text(int count) { return with_commas(count); }

}  // namespace

bool would_keep_less(const StoredRetention& stored, const job::Retention& config) {
  bool is_less = false;
  for_each_retention(config, [&](const char* key, auto value) {
    const auto kept = stored.find(key);
    is_less = is_less || kept == stored.end() || kept->second.asked < amount_of(value);
  });
  return is_less;
}

job::Retention agree_on_retention(StoredRetention& stored, const job::Retention& config, Instant now, bool at_once) {
  job::Retention in_force = config;
  for_each_retention(in_force, [&]<class Value>(const char* key, Value& value) {
    const int64_t asked = amount_of(value);
    store::KeptFor& kept = stored[key];
    if (kept.asked != asked) kept = {kept.in_force, asked, now};
    if (at_once || asked > kept.in_force || now - kept.asked_since >= retention_notice) kept.in_force = asked;
    value = static_cast<Value>(kept.in_force);
  });
  return in_force;
}

std::vector<std::string> describe_waiting_retention(const StoredRetention& stored) {
  std::vector<std::string> notes;
  const job::Retention kinds;
  for_each_retention(kinds, [&]<class Value>(const char* key, Value /*kind*/) {
    const auto found = stored.find(key);
    if (found == stored.end() || found->second.asked == found->second.in_force) return;
    const store::KeptFor& kept = found->second;
    notes.push_back(fmt::format(
        "{} falls from {} to {} on {}",
        std::string_view(key) == zone_key ? "`retention` in [zone]" : fmt::format("`{}` in [retention]", key),
        amount_text(static_cast<Value>(kept.in_force)), amount_text(static_cast<Value>(kept.asked)),
        iso_time(kept.asked_since + retention_notice).substr(0, 10)));
  });
  return notes;
}

}  // namespace sluice::run
