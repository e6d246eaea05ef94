#include "safeguard/judge.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace sluice::safeguard {
namespace {

/// One thing that is limited, both in a run and in a day.
struct Measure {
  std::string_view noun;
  uint64_t Tally::* count;
  std::optional<Limit> Limits::* per_run;
  std::optional<Limit> Limits::* per_day;
  /// No percentage trips on this many or fewer.
  uint64_t floor;
};

constexpr std::array measures{
    Measure{"delete", &Tally::deletes, &Limits::max_deletes, &Limits::max_daily_deletes, 2},
    Measure{"change", &Tally::changes, &Limits::max_changes, &Limits::max_daily_changes, 9},
};

std::string share(uint64_t count, uint64_t baseline) {
  if (baseline == 0) return "to an empty baseline";
  return fmt::format("{:.1f}% of {}", 100.0 * static_cast<double>(count) / static_cast<double>(baseline),
                     counted(baseline, "record"));
}

Breach breach(std::string rule, const Limit& limit, const std::string& what, uint64_t actual, uint64_t baseline,
              uint64_t allowed) {
  std::string message = fmt::format("{} ({}) is {} over {} = {}, which allows {}", what, share(actual, baseline),
                                    with_commas(actual - allowed), rule, limit.text(), with_commas(allowed));
  return {std::move(rule), actual, allowed, std::move(message)};
}

void judge_measure(const Measure& measure, const Limits& written, const Facts& facts, std::vector<Breach>& breaches) {
  const Limits limits = written.over(Limits::defaults());
  const Limit& per_run = (limits.*measure.per_run).value();
  const Limit& per_day = (limits.*measure.per_day).value();
  const uint64_t count = facts.run.*measure.count;
  const uint64_t earlier = facts.earlier_today.*measure.count;
  const uint64_t opening = facts.earlier_today.baseline;

  const uint64_t allowed = per_run.allowance(facts.run.baseline, measure.floor);
  if (count > allowed) {
    breaches.push_back(breach(fmt::format("max_{}s", measure.noun), per_run, counted(count, measure.noun), count,
                              facts.run.baseline, allowed));
    // The day's limit would only say the same again.
    return;
  }

  uint64_t allowed_today = per_day.allowance(opening, measure.floor);
  if (!(written.*measure.per_day))
    allowed_today = std::max({allowed_today, allowed, per_run.allowance(opening, measure.floor)});
  if (count > 0 && earlier + count > allowed_today) {
    breaches.push_back(breach(fmt::format("max_daily_{}s", measure.noun), per_day,
                              counted(earlier + count, measure.noun) + " today", earlier + count, opening,
                              allowed_today));
  }
}

}  // namespace

std::vector<Breach> judge(const Limits& limits, const Facts& facts) {
  std::vector<Breach> breaches;
  if (!limits.is_enabled()) return breaches;
  if (facts.empties && facts.run.deletes > 0) {
    breaches.push_back(
        {"empty", facts.run.deletes, 0,
         fmt::format("it would empty the destination, which has {}", counted(facts.run.baseline, "record"))});
  }
  for (const Measure& measure : measures) judge_measure(measure, limits, facts, breaches);
  return breaches;
}

}  // namespace sluice::safeguard
