#include "ops/change_history.h"

#include <algorithm>
#include <array>
#include <map>

#include "ops/json_parts.h"

namespace sluice::ops {
namespace {

using job::LocalDay;

constexpr std::array<std::string_view, 3> grain_names{"day", "week", "month"};

LocalDay period_start(LocalDay day, Grain grain) {
  if (grain == Grain::day) return day;
  if (grain == Grain::week) return day - (std::chrono::weekday(day) - std::chrono::Monday);
  const std::chrono::year_month_day date(day);
  return LocalDay(date.year() / date.month() / 1);
}

/// Only the newest `most`.
std::vector<Period> sum_periods(const std::map<LocalDay, store::RunSums>& days, Grain grain, size_t most) {
  std::vector<Period> periods;
  for (auto day = days.rbegin(); day != days.rend();) {
    if (periods.size() == most) break;
    Period period;
    period.start = period_start(periods.empty() ? day->first : periods.back().start - job::one_day, grain);
    period.label =
        format_time(Instant(period.start.time_since_epoch()), grain == Grain::month ? "%Y-%m" : "%Y-%m-%d", "UTC");
    for (; day != days.rend() && day->first >= period.start; ++day) period += day->second;
    periods.push_back(std::move(period));
  }
  std::ranges::reverse(periods);
  return periods;
}

/// Quiet periods are left out of the measure, or weekends would make every school day look large.
void mark_outliers(std::vector<Period>& periods) {
  std::vector<uint64_t> sizes;
  for (const Period& period : periods)
    if (period.changes() != 0) sizes.push_back(period.changes());
  if (sizes.empty()) return;
  std::ranges::sort(sizes);
  const uint64_t upper_quartile = sizes[(sizes.size() - 1) * 3 / 4];
  for (Period& period : periods) period.is_outlier = period.changes() > 4 * upper_quartile;
}

Json counts_json(const ChangeCounts& counts) {
  return {{"inserted", counts.inserts}, {"updated", counts.updates}, {"deleted", counts.deletes}};
}

Json period_json(const Period& period) {
  Json json{{"period", period.label}, {"runs", period.runs}};
  json.update(counts_json(period.loaded));
  json.update({{"stopped", counts_json(period.stopped)},
               {"holds", period.holds},
               {"approved", period.approved},
               {"rolled_back", period.rolled_back},
               {"blocked", period.blocked},
               {"failed", period.failed},
               {"first_loads", period.first_loads},
               {"outlier", period.is_outlier}});
  return json;
}

}  // namespace

std::string_view name_of(Grain grain) { return grain_names.at(static_cast<size_t>(grain)); }

std::optional<Grain> grain_named(std::string_view name) {
  const auto* found = std::ranges::find(grain_names, name);
  if (found == grain_names.end()) return std::nullopt;
  return static_cast<Grain>(found - grain_names.begin());
}

ChangeHistory change_history(store::Database& store, const std::string& job, const std::string& timezone,
                             std::optional<Grain> grain, size_t most) {
  const job::Zone zone(timezone);
  std::map<LocalDay, store::RunSums> days;
  for (const store::QuarterHour& quarter : store.get(store::sum_runs, job))
    days[zone.day_of(std::chrono::floor<std::chrono::seconds>(quarter.start))] += quarter.sums;

  ChangeHistory history{job, timezone};
  for (const Grain each : {Grain::day, Grain::week, Grain::month}) {
    history.grain = grain.value_or(each);
    history.periods = sum_periods(days, history.grain, most);
    if (grain || history.periods.empty() || history.periods.front().start <= days.begin()->first) break;
  }
  mark_outliers(history.periods);
  for (const auto& [day, sums] : days) history.earlier_runs += day < history.periods.front().start ? sums.runs : 0;
  return history;
}

std::string change_history_json(const ChangeHistory& history, bool hide_outliers) {
  Json report{{"job", history.job},       {"timezone", history.timezone}, {"by", name_of(history.grain)},
              {"periods", Json::array()}, {"hidden", Json::array()},      {"earlier_runs", history.earlier_runs}};
  for (const Period& period : history.periods)
    report[hide_outliers && period.is_outlier ? "hidden" : "periods"].push_back(period_json(period));
  return line(report);
}

}  // namespace sluice::ops
