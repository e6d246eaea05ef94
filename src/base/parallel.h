#pragma once

#include <cstddef>
#include <functional>

namespace sluice {

/// The CPUs that this process may really use: the least of its affinity and its container's quota.
unsigned cpu_allowance();

/// The last stage of a piece of work. These run one at a time, in the order the work was taken.
using Finish = std::function<void()>;

/// The middle stage, which runs beside others. `thread` is below the thread count, for state kept per thread.
/// It may return an empty Finish.
using Work = std::function<Finish(unsigned thread)>;

/// Calls `take`, one call at a time, until it returns an empty Work, and does that work on up to `threads` threads.
/// Only a few pieces are ever in flight. If stages throw, the error of the earliest piece is the one rethrown.
void run_ordered(unsigned threads, const std::function<Work()>& take);

/// `run_ordered` over the numbers below `count`.
void run_ordered(unsigned threads, size_t count, const std::function<Finish(size_t index)>& work);

}  // namespace sluice
