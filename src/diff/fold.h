#pragma once

#include "diff/baseline.h"

namespace sluice::diff {

/// Moves the live rows of some pages to a new segment, where dead rows or small segments have piled up. Each call moves
/// about twice what its load changed, so that a diff costs the same on any night of a year. The segments' blobs must
/// have been flushed.
///
/// With `keeps_order`, for a destination that is written in the baseline's order, all later rows move too.
void fold(store::Blobs& blobs, Baseline& baseline, const RowCodec& codec, unsigned threads, bool keeps_order);

}  // namespace sluice::diff
