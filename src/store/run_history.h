#pragma once

#include <string>
#include <vector>

#include "record/change_counts.h"
#include "store/runs.h"

namespace sluice::store {

/// What some runs of one job came to, summed over their loads.
struct RunSums {
  /// What destinations accepted.
  ChangeCounts loaded;
  /// What is still held, or was rolled back.
  ChangeCounts stopped;

  uint64_t runs = 0;
  /// The runs that were held, whatever was then decided.
  uint64_t holds = 0;
  uint64_t approved = 0;
  uint64_t rolled_back = 0;
  uint64_t blocked = 0;
  uint64_t failed = 0;
  /// The runs in which a load started from nothing.
  uint64_t first_loads = 0;

  RunSums& operator+=(const RunSums& more);
};

/// Every time zone's days begin on a quarter of an hour.
struct QuarterHour {
  Instant start;
  RunSums sums;
};

/// A job's ended runs by when they started, oldest first. One query, however many there are.
std::vector<QuarterHour> sum_runs(sql::Connection& connection, const std::string& job);

/// One load of an ended run.
struct PastLoad {
  int64_t run = 0;
  Instant started;
  std::string command;
  /// Of the run; `loaded` if that is partial.
  Status status = Status::loaded;
  /// The run was held, be it by this load, another, or a relative.
  bool was_held = false;
  /// This load passed a limit.
  bool tripped = false;
  /// The rest is as in its LoadRecord.
  uint64_t baseline = 0;
  std::string facts;
};

/// Oldest first.
std::vector<PastLoad> past_loads(sql::Connection& connection, const std::string& job, const std::string& load,
                                 Instant since);

}  // namespace sluice::store
