#pragma once

#include <set>
#include <vector>

#include "job/catalog.h"
#include "safeguard/past.h"

namespace sluice::run {

/// A load's ended runs from the day `first` on, oldest first.
std::vector<safeguard::PastRun> past_runs(store::Database& store, const job::Job& job, const job::Load& load,
                                          safeguard::Day first);

/// `Facts::recent_peak` for a run on `today` that starts from `records`. Without a `max_shrink`, it reads nothing.
uint64_t recent_peak(store::Database& store, const job::Job& job, const job::Load& load, safeguard::Day today,
                     uint64_t records);

/// The few runs of each load that `recent_peak` rests on: the largest of each day, and the last that started it anew.
std::set<int64_t> runs_behind_peaks(store::Database& store, const job::Catalog& catalog, Instant now);

}  // namespace sluice::run
