#pragma once

#include <span>
#include <string>
#include <vector>

#include "expr/context.h"
#include "record/schema.h"
#include "safeguard/limits.h"

/// Whether the settings that name columns suit a load.
namespace sluice::safeguard {

/// A setting that cannot apply to some columns.
struct Misfit {
  /// As in "protect" or "columns.email".
  std::string key;
  config::Location location;
  bool is_inherited = false;
  std::string message;
  /// Empty unless that is the fault.
  std::string unknown_column;
};

struct Fitted {
  /// Without the misfits, and without the settings that are empty.
  Limits limits;
  std::vector<Misfit> misfits;
};

/// Whether `fit` has anything to check.
bool names_columns(const Limits& limits);

Fitted fit(const Limits& limits, const Schema& schema, const expr::Context& context);

/// Whether the setting at fault is one of these, be it inherited.
bool has_setting(Limits limits, const Misfit& misfit);

/// One load of a job.
struct Subject {
  std::string label;
  const Limits* limits = nullptr;
  /// Empty, too, if its columns are not known.
  std::vector<Misfit> misfits;
};

/// The misfits that are faults, with messages that stand alone. A load may lack the column of a setting that it has
/// inherited, or that suits another load of its job; but its own job's `protect` is never passed over.
std::vector<Misfit> faults_among(std::span<const Subject> loads);

}  // namespace sluice::safeguard
