#pragma once

#include <string>
#include <vector>

#include "run/environment.h"
#include "run/sample.h"

namespace sluice::ops {

/// The first records at one point of a job, with sensitive values hidden.
struct Preview : run::Sample {
  /// `step "active"` or `load "lms"`.
  std::string point;
};

/// What the next run would have after `step`: an extract's or a step's name, `STEP.OUTPUT`, or a step's number. With
/// none, what each enabled load would get. It changes nothing. Throws a UsageError if there is no such step.
std::vector<Preview> preview(const run::Environment& environment, const job::Job& job, const std::string& step,
                             size_t most);

std::string previews_json(const std::vector<Preview>& previews);

}  // namespace sluice::ops
