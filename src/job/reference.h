#pragma once

#include <string>

#include "config/shape.h"

namespace sluice::job {

/// Everything that a config may hold, with each type's own keys.
config::Shape config_shape();

/// The same as the Markdown of docs/config-reference.md.
std::string config_reference();

}  // namespace sluice::job
