#pragma once

#include <functional>

#include "api/operations.h"

/// Requests that wait for a worker.
namespace sluice::api {

constexpr Milliseconds longest_wait = std::chrono::minutes(10);

/// Throws a UsageError if it is more than that.
Milliseconds checked_wait(Milliseconds wait);

/// What the body's "wait" says.
Milliseconds wait_of(const Arguments& body, Milliseconds otherwise);

/// Asks `is_over` until it says yes, the time is up or the server stops. Between times, the request has no turn and no
/// connection to the store. A failure of the store counts as a no.
void wait_until(Call& call, Milliseconds wait, const std::function<bool()>& is_over);

}  // namespace sluice::api
