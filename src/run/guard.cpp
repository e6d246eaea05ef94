#include "run/guard.h"

#include <algorithm>

#include "base/text.h"
#include "run/fit_limits.h"
#include "run/gather_facts.h"
#include "safeguard/judge.h"

namespace sluice::run {
namespace {

using safeguard::Breach;

/// A first load is exempt, so anything that turns a load into one must be seen by a person.
std::vector<Breach> check_identity(const Staging& staging, const job::Load& load, const store::LoadRecord& record) {
  const std::string name = staging.job.name + "." + record.name;
  if (const store::BaselineRecord* own = store::find_load(staging.baselines, record.name)) {
    if (diff::key_signature(own->key) != diff::key_signature(load.key)) {
      return {{"key", 0, 0,
               fmt::format("its key has changed from ({}) to ({}), so approving loads it in full and deletes nothing",
                           join(own->key), join(load.key))}};
    }
    if (!own->untried) {
      return {{"place", 0, 0,
               fmt::format("its place has changed from {} to {}. Approving loads it in full; if the records are "
                           "already there, roll back and run `sluice baseline move {}`",
                           own->place, record.place, name)}};
    }
  }
  for (const store::BaselineRecord& other : staging.environment.store.get(store::baselines_at, record.place)) {
    const job::Catalog& catalog = staging.environment.catalog;
    const job::Load* owner = find_owner(catalog, other);
    if (owner != nullptr && owner->enabled && catalog.job(other.job).enabled) continue;
    return {{"renamed", 0, 0,
             fmt::format("it is new, but {} has the baseline of {}, which no longer loads it. Approving loads it in "
                         "full; if it was renamed, roll back and run `sluice baseline move {} {}`",
                         record.place, other.name(), other.name(), name)}};
  }
  return {};
}

/// With no baseline, a file that would be replaced is the only measure of what would be lost.
std::vector<Breach> check_shrinking(const Staging& staging, const StagedLoad& staged, const store::LoadRecord& record,
                                    safeguard::Day day) {
  uint64_t existing = 0;
  try {
    const connectors::LoadRequest request{
        .run = info_of(staging.run, staging.job), .load = record.name, .layout = staged.changes.layout};
    existing = staged.load->destination->count_existing(request).value_or(0);
  } catch (const Error& error) {
    return {{"unreadable", 0, 0,
             presentable(fmt::format("it would replace a file whose records cannot be counted: {}", error.what()))}};
  }
  if (existing <= record.inserted) return {};
  const uint64_t lost = existing - record.inserted;
  auto breaches = safeguard::judge(staged.load->limits, {.run = {existing, lost, lost},
                                                         .earlier_today = {existing},
                                                         .empties = record.inserted == 0,
                                                         .left = record.inserted,
                                                         .day = day});
  for (Breach& breach : breaches)
    breach.message = "its first load would shrink the file that is there: " + breach.message;
  return breaches;
}

std::vector<Breach> check_first_attempt(const Staging& staging, const StagedLoad& staged,
                                        const store::LoadRecord& record, safeguard::Day day) {
  if (record.place.empty()) return {};
  const std::vector<Breach> breaches =
      record.first_load ? check_identity(staging, *staged.load, record) : std::vector<Breach>{};
  return breaches.empty() ? check_shrinking(staging, staged, record, day) : breaches;
}

struct Ruling {
  std::vector<Breach> breaches;
  /// As `safeguard::describe_waiving`.
  std::string waiving;
};

Ruling judge_load(const Staging& staging, const StagedLoad& staged, store::LoadRecord& record) {
  const safeguard::Limits limits = fitted_limits(staging, staged);
  // Even with the safeguard off, so that limits can be suggested from these runs.
  const safeguard::Facts facts = gather_facts(staging, staged, record, limits);
  record.facts = facts.encode();
  if (!limits.is_enabled()) return {};
  std::vector<Breach> breaches;
  if (facts.is_first_attempt) breaches = check_first_attempt(staging, staged, record, facts.day);
  if (record.first_load && record.adopted != 0) breaches = check_identity(staging, *staged.load, record);
  if (breaches.empty()) breaches = safeguard::judge(limits, facts);
  if (!breaches.empty()) return {std::move(breaches)};
  return {.waiving = safeguard::describe_waiving(limits, facts)};
}

}  // namespace

void guard_changes(const Staging& staging, std::span<const StagedLoad> staged) {
  for (size_t i = 0; i < staged.size(); ++i) {
    store::LoadRecord& record = staging.run.loads[i];
    const job::Load& load = *staged[i].load;
    Ruling ruling = within(load.label(), [&] { return judge_load(staging, staged[i], record); });
    if (!ruling.waiving.empty()) staging.journal.warn(load.label() + ": " + ruling.waiving, load.agent);
    for (Breach& breach : ruling.breaches) {
      staging.run.trips.push_back({record.name, std::move(breach.rule), breach.actual, breach.allowed,
                                   std::move(breach.message), std::move(breach.quotation)});
    }
  }
}

}  // namespace sluice::run
