#pragma once

#include <functional>
#include <memory>
#include <string>

#include "config/section.h"
#include "config/shape.h"
#include "expr/context.h"
#include "record/step.h"

namespace sluice::steps {

/// A configured step. Called for each thread of a run, once the input's columns are known. It throws if they do not
/// suit.
using Binder = std::function<std::unique_ptr<Step>(const Schema& input, const expr::Context& context)>;

struct StepType {
  std::string name;
  std::string summary;
  /// The keys that this type adds to a step.
  config::Shape shape;
  /// Takes those keys, and reports what is wrong with them whatever the data.
  std::function<Binder(config::Section&)> read;
};

}  // namespace sluice::steps
