#pragma once

#include <functional>
#include <string>

#include "base/clock.h"
#include "base/descriptor.h"

namespace sluice::net {

/// A non-blocking TCP connection to the first of the host's addresses that answers, for a library that would try only
/// one, or could not be stopped. Each but the last may stay silent for `one_address`. `check` is called many times a
/// second, and must throw once the caller's time is up.
Descriptor dial(const std::string& host, int port, Milliseconds one_address, const std::function<void()>& check);

}  // namespace sluice::net
