#pragma once

#include <vector>

#include "diff/baseline.h"
#include "run/extraction.h"
#include "store/baselines.h"

namespace sluice::run {

/// One load's frozen changes, with the baseline that they start from. It matches an entry of `RunRecord::loads`.
struct StagedLoad {
  const job::Load* load = nullptr;
  diff::Baseline baseline;
  diff::ChangeSet changes;
  /// The lists of overwritten keys that the changes make up for.
  std::vector<store::BlobId> overwrites;
  /// Where the records had to be numbered anew: the source's line for each `Entry::line`, from 1.
  std::vector<uint32_t> source_lines;
  /// No attempt has got a record into the destination, or been approved.
  bool is_first_attempt = false;

  [[nodiscard]] uint32_t source_line(uint32_t line) const {
    return source_lines.empty() ? line : source_lines.at(line - 1);
  }
};

/// The source's lines for those of the numbered changes that came from it.
std::vector<uint32_t> lines_of_changes(const store::Blobs& blobs, const StagedLoad& staged, const Bitmap& numbers);

inline void set_counts(store::LoadRecord& record, const ChangeCounts& counts) {
  record.inserted = counts.inserts;
  record.updated = counts.updates;
  record.deleted = counts.deletes;
}

/// Whether a load with this place and key has no use for `baseline`, which may be null. An unknown place is let pass.
bool starts_afresh(const store::BaselineRecord* baseline, const std::string& place,
                   const std::vector<std::string>& key);

/// Whether the job's next run sends each change that was cleared and did not arrive, even if its extract has nothing.
bool leaves_pending(const job::Job& job);

/// Whether a load's changes can become pending. With no known place, they must not replace a baseline unjudged.
bool can_clear(const store::LoadRecord& load);

/// Whether clearing a run's changes covers all its input: every load's can be, and no step rejected a record.
bool can_clear_all(const store::RunRecord& run);

/// The configured load, enabled or not, that would still use `baseline`; or null.
const job::Load* find_owner(const job::Catalog& catalog, const store::BaselineRecord& baseline);

/// A stored baseline, with the outcome of any load that was cut short taken as unknown.
diff::Baseline current_baseline(const store::Blobs& blobs, const store::BaselineRecord& record);

/// The first half of every run and plan of a job with a key. `run` also gets its `loads`.
struct Staging : Reading {
  const Environment& environment;
  const Options& options;
  const std::vector<store::BaselineRecord>& baselines;
  store::Blobs& blobs;
};

/// Extracts, and writes a change set for each enabled load. Throws unless the extract was whole.
std::vector<StagedLoad> stage_changes(const Staging& staging);

}  // namespace sluice::run
