#pragma once

#include "steps/step_type.h"

namespace sluice::steps {

StepType derive_type();

}  // namespace sluice::steps
