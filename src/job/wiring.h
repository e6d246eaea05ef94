#pragma once

#include <memory>
#include <string>
#include <vector>

#include "job/ends.h"
#include "job/job.h"

namespace sluice::job {

inline expr::Context context_of(const Job& job, Instant now) {
  return {.now = now, .timezone = job.timezone, .arguments = job.arguments};
}

/// A job's graph, bound to columns as far as they are known. Validation gives it what the config tells, and a run
/// what the data does, so the two cannot disagree.
class Wiring {
 public:
  /// Binds only what `loads` need, and the steps that end a branch if `with_leaves`. Of `context`, it fills in what
  /// differs from step to step.
  Wiring(const Job& job, std::vector<const Load*> loads, bool with_leaves, steps::Context context);

  /// From now on, a step with one input is bound as if it had the columns that it lacks. They are faults still, but do
  /// not hide what the rest of its chain lacks. Such a wiring is of use only for its faults.
  void look_past_faults() { looks_past_faults_ = true; }

  /// Gives the columns of an extract's source, or of a step that had to see its data. Binds all that then can be.
  void give(size_t node, Schema columns);

  /// Whatever stands behind a fault stays unbound.
  struct Fault {
    /// Of a node or a load.
    std::string label;
    config::Location location;
    std::string message;
    /// Empty unless that is the fault. The message is about the first.
    std::vector<std::string> unknown_columns;
    /// Where its records come from.
    std::vector<size_t> nodes;

    [[nodiscard]] std::string unknown_column() const { return unknown_columns.empty() ? "" : unknown_columns.front(); }
  };

  [[nodiscard]] const std::vector<Fault>& faults() const { return faults_; }

  [[nodiscard]] bool is_needed(size_t node) const { return nodes_[node].is_needed; }
  /// These three are null until they are bound. An extract's step is its inlet.
  [[nodiscard]] Step* step(size_t node) const { return nodes_[node].step.get(); }
  [[nodiscard]] const Schema* schema(Port port) const;
  [[nodiscard]] const Outlet* outlet(size_t load) const { return outlets_[load].step ? &outlets_[load] : nullptr; }

  [[nodiscard]] const std::vector<const Load*>& loads() const { return loads_; }

  /// Throws if no record has a column that the job calls sensitive: a misspelt name would leave the real one
  /// unprotected.
  void check_sensitive() const;
  [[nodiscard]] std::vector<std::string> sensitive_columns() const;

 private:
  struct Bound {
    bool is_needed = false;
    bool was_tried = false;
    bool is_past_fault = false;
    std::unique_ptr<Step> step;
    std::vector<Schema> outputs;
  };

  [[nodiscard]] steps::Context context_for(size_t node) const;
  bool attempt(Fault fault, const std::function<void()>& bind);
  void set_outputs(size_t node, std::vector<Schema> outputs);
  void bind_step(size_t index);
  void bind_load(size_t index);

  const Job& job_;
  const std::vector<const Load*> loads_;
  const steps::Context context_;
  std::vector<Bound> nodes_;
  std::vector<Outlet> outlets_;
  std::vector<bool> was_load_tried_;
  std::vector<Fault> faults_;
  bool looks_past_faults_ = false;
};

/// Adds those of the fault's unknown columns that it lacks, as Type::any, and says whether there were any.
bool presume_unknown_columns(const Wiring::Fault& fault, Schema& columns);

}  // namespace sluice::job
