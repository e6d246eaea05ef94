#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "safeguard/facts.h"

namespace sluice::safeguard {

/// What a past run says about a load's limits.
enum class Verdict {
  ordinary,
  /// Held, and found to be right.
  approved,
  /// Held by this load and rolled back, or loaded and then undone.
  incident,
  /// Still held, or rolled back for the sake of another load.
  unclear,
  /// A first load, an undo or a repair, which no limit on changes applies to.
  exempt,
};

/// One run of one load.
struct PastRun {
  int64_t run = 0;
  Verdict verdict = Verdict::ordinary;
  /// How many records it started from, in scope or not.
  uint64_t records = 0;
  Facts facts;
};

/// The most records that a load has had within the `shrink_window`. A size that a person or a waiver has accepted
/// starts it anew, so that one fall holds once.
class RecentPeak {
 public:
  /// Give it the runs in order.
  void add(const PastRun& past);
  void restart() { by_day_.clear(); }

  /// For a run on `today` that starts from `records`.
  [[nodiscard]] uint64_t at(Day today, uint64_t records, std::span<const Waiver> waivers) const;

  /// These alone would give the same peak, whichever of the others were added too.
  [[nodiscard]] std::set<int64_t> runs() const;

 private:
  struct Largest {
    uint64_t records = 0;
    int64_t run = 0;
  };

  std::map<Day, Largest> by_day_;
  int64_t restarted_by_ = 0;
};

/// The runs that `limits` would have held. A hold of any but an incident is taken to have been approved.
std::vector<const PastRun*> replay(const Limits& limits, std::span<const PastRun> history);

}  // namespace sluice::safeguard
