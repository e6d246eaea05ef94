#pragma once

#include <string>

#include "base/clock.h"

namespace sluice::expr {

/// What an expression may know besides its record. Every record of a run sees the same time.
struct Context {
  Instant now;
  std::string timezone = "UTC";
};

}  // namespace sluice::expr
