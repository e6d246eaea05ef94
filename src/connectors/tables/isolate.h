#pragma once

#include <cstddef>
#include <functional>

namespace sluice::connectors::tables {

/// Offers `count` rows in order, in runs that shrink after a refusal and grow with each success, until each row was
/// either taken or refused alone. One bad row costs a few more offers; however many there are, the total stays near
/// `count`, where halving would need twice that.
///
/// `offer` may shorten `size`, and returns whether those rows were taken.
void isolate_refusals(size_t count, const std::function<bool(size_t first, size_t& size)>& offer);

}  // namespace sluice::connectors::tables
