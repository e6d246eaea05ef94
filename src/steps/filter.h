#pragma once

#include "steps/step_type.h"

namespace sluice::steps {

StepType filter_type();

}  // namespace sluice::steps
