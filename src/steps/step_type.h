#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "config/section.h"
#include "config/shape.h"
#include "expr/context.h"
#include "record/step.h"

namespace sluice::steps {

/// Where a step says what it has found. Call these only from a Finish, `Step::end_gathering` or `Step::end`.
struct Reports {
  /// A record is not loaded, for a fault of its own. The reason must show no sensitive value.
  std::function<void(uint32_t line, const std::string& reason)> reject;
  /// The same for a record that is loaded all the same, or that the job deals with itself.
  std::function<void(uint32_t line, const std::string& reason)> warn;
  /// Adds to a figure of the run.
  std::function<void(const std::string& name, uint64_t count)> count;
  std::function<void(const std::string& message)> log;
};

/// What one step knows of its job and its run.
struct Context {
  expr::Context expressions;
  unsigned threads = 1;
  /// Whatever may take long heeds this, and throws.
  std::stop_token stop;
  Reports reports;

  /// Its name, or "step 2".
  std::string name;
  /// For each output, whether a step or a load reads it.
  std::vector<bool> is_read;
  /// The job has a key, so a record that is rejected must go on as Mark::spared, or it would be deleted.
  bool spares = false;
  /// Its records are a delta with a key, so one that is sent another way must go on as Mark::withdrawn.
  bool withdraws = false;
  /// Its records are tasks, which tell of events more often than of states.
  bool has_tasks = false;
  /// The job's key, if a delta's deletes may be among its records.
  std::vector<std::string> key_of_deletes;
};

/// Throws if the columns do not suit. It does no I/O and is cheap, as validation calls it again and again, with
/// Type::any for what only the data can tell. `inputs` are those of `from`, then the tables.
using Binder = std::function<std::unique_ptr<Step>(std::span<const Schema> inputs, const Context& context)>;

/// The name of an extract or of a step's output, and where it was written.
struct Reference {
  std::string name;
  config::Location location;
};

struct Output {
  /// `from = "STEP.NAME"` reads it. The one with no name is the step's own.
  std::string name;
  bool may_be_unread = false;
  /// Of a step that `filters`: it is no surprise if this gets no record.
  bool may_be_empty = false;
  /// Its records are those that the step has found fault with.
  bool has_rejects = false;
};

/// One configured step.
struct Definition {
  Binder bind;
  /// Inputs besides `from`. They are gathered, without their marked records.
  std::vector<Reference> tables;
  std::vector<Output> outputs{{}};
  /// Its `from` is gathered too, so it gives a Source.
  bool gathers = false;
  /// That source counts lines of its own, and can locate them.
  bool has_own_lines = false;
  /// It may give one output several records with the same line.
  bool repeats_lines = false;
  /// It chooses among records, so it ends a loop, and it is worth a notice if it keeps none.
  bool filters = false;
  /// Its `from` must be bytes, where others' must be records.
  bool takes_bytes = false;
};

struct StepType {
  std::string name;
  std::string summary;
  /// The keys that this type adds to a step.
  config::Shape shape;
  /// Takes those keys, and reports what is wrong with them whatever the data.
  std::function<Definition(config::Section&)> read;
  /// Its `from` is a list of two or more.
  bool takes_many = false;
  /// It compares records with each other, so it can take neither tasks nor a delta with a key.
  bool needs_all_records = false;
  /// For people.
  std::string takes = "records";
  std::string gives = "records";
};

/// The Binder of a step that is made from its settings, its inputs and its context. It must copy what it keeps.
template <class BoundStep, class Settings>
Binder binder(Settings settings) {
  return [settings = std::move(settings)](std::span<const Schema> inputs, const Context& context) {
    return std::make_unique<BoundStep>(settings, inputs, context);
  };
}

/// What a route gets of a batch, given the rows that `expr::Condition` has chosen for it.
inline Batch routed(const Batch& batch, const Selection& chosen, bool withdraws) {
  return withdraws ? batch.marking_all_but(chosen, Mark::withdrawn) : batch.select(chosen);
}

}  // namespace sluice::steps
