#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "diff/change_set.h"
#include "expr/context.h"
#include "job/catalog.h"
#include "store/runs.h"

namespace sluice::ops {

/// Whether the run's loads append, and so have no change sets.
bool appends(const store::RunRecord& run);

/// The runs with only the loads called `name`, which is LOAD or JOB.LOAD, or all if it is empty. Runs with no loads are
/// left out. Throws a UsageError if there is no such load.
std::vector<store::RunRecord> with_only_load(std::vector<store::RunRecord> runs, const std::string& name);

/// Chooses the changes that meet all of its parts. An empty part chooses all.
struct ChangeFilter {
  /// Any of "insert", "update" and "delete".
  std::vector<std::string> operations;
  /// Updates that change any of these.
  std::vector<std::string> columns;
  /// An expr::ChangeCondition.
  std::string where;
  /// It chooses among the changes that a partial approval left out, and not among those that it loaded.
  bool unapproved = false;
};

/// Change sets as a person may see them: sensitive values are hidden.
class Review {
 public:
  struct Load {
    std::string job;
    std::string name;
    /// Its name, after its job's if the review covers several jobs.
    std::string label;
    /// How many records the changes start from.
    uint64_t baseline = 0;
    bool has_tripped = false;
    diff::ChangeSet changes;
    /// The numbers of the changes to show.
    Bitmap chosen;
    expr::Context context;
  };

  /// Covers one load, or all if `only_load` is empty. `job` is null if it has left the config; otherwise what it now
  /// calls sensitive is hidden too.
  Review(const store::Blobs& blobs, const store::RunRecord& run, const job::Job* job, const std::string& only_load);

  /// Covers all the loads of several runs, such as a family's.
  Review(const store::Blobs& blobs, std::span<const store::RunRecord> runs, const job::Catalog& catalog);

  /// Shows only what the filter chooses. A load that lacks a column that it names has nothing chosen. Throws a
  /// UsageError if all do, or if the filter is faulty or would test a sensitive value.
  void narrow(const ChangeFilter& filter);

  [[nodiscard]] const std::vector<Load>& loads() const { return loads_; }
  [[nodiscard]] bool covers_several_jobs() const { return !loads_.empty() && loads_.front().job != loads_.back().job; }

  /// The changes of the load that `read` reads.
  [[nodiscard]] static Bitmap shown(const Load& load, size_t most);

  /// Passes the load's changes to `render`, on any thread, and its results to `write`, in order. Of each operation,
  /// only the first `most` are read. An update's old sensitive value reads differently from its new one if it changed.
  void read(const Load& load, size_t most, const std::function<Buffer(const Changes&)>& render,
            const std::function<void(std::string_view)>& write) const;

 private:
  void add(const store::RunRecord& run, const job::Job* job);

  const store::Blobs& blobs_;
  std::vector<Load> loads_;
};

}  // namespace sluice::ops
