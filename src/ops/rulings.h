#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "run/decision.h"
#include "run/portion.h"

/// Decisions on several jobs, all checked before any is carried out. The catalog is empty where no config can be read.
namespace sluice::ops {

/// A decision on one job.
struct Ruling {
  std::string job;
  /// Pinned to `runs`, so that it cannot apply to a hold that is made later.
  run::Decision decision;
  std::vector<store::RunRecord> runs;
  /// The rest is for an approval.
  std::vector<run::Portion> portions;
  bool goes_to_worker = false;
  /// `runs` were approved before and cut short, so this sends only their rest.
  bool is_sequel = false;
};

/// These throw unless the decision suits every job.
std::vector<Ruling> prepare_rollbacks(const run::Environment& environment, std::span<const std::string> jobs,
                                      const run::Decision& decision);
/// Unless they are to be loaded `here`, those of a job that a live worker has go to a worker.
std::vector<Ruling> prepare_approvals(const run::Environment& environment, std::span<const std::string> jobs,
                                      const run::Decision& decision, bool here);

/// Where there are several, one that `act` refuses after all is returned as failed, and the rest still take place.
std::vector<run::Result> carry_out(std::span<const Ruling> rulings,
                                   const std::function<run::Result(const Ruling&)>& act);

}  // namespace sluice::ops
