#pragma once

#include <span>
#include <string>
#include <vector>

#include "job/catalog.h"
#include "safeguard/finding.h"
#include "store/runs.h"

namespace sluice::run {

/// What is notable about the changes of some runs.
struct Explanation {
  struct Point {
    std::string job;
    /// Those of which it is true. There are none if it is about the job.
    std::vector<std::string> loads;
    /// What `loads` or `job` are called before the sentence; "" if that goes without saying.
    std::string subject;
    safeguard::Finding finding;

    [[nodiscard]] std::string in_words() const {
      return subject.empty() ? finding.text : subject + ": " + finding.text;
    }
  };

  struct ChangedColumn {
    std::string job;
    std::string load;
    std::string column;
    uint64_t updates = 0;
  };

  /// The most telling first.
  std::vector<Point> points;
  std::vector<ChangedColumn> columns;
};

/// The run, and then those that its job's descendants had with it.
std::vector<store::RunRecord> with_descendants(store::Database& store, const job::Catalog* catalog,
                                               const store::RunRecord& run);

/// Explains the loads of `runs` that have a change set in `blobs`. See `explain_in_words` for what it quotes.
Explanation explain(store::Database& store, const store::Blobs& blobs, const job::Catalog* catalog,
                    std::span<const store::RunRecord> runs, bool with_values);

/// What is notable about the changes of a run's loads and of its children's: a sentence each, the most telling first.
/// Without values it quotes no record, and gives only columns' names and counts. It never quotes a sensitive column,
/// which includes those that `catalog`, if there is one, now calls so.
std::vector<std::string> explain_in_words(store::Database& store, const job::Catalog* catalog,
                                          const store::RunRecord& run, bool with_values);

}  // namespace sluice::run
